// The page: it draws the view that the address holds, and its controls change the address.

/**
 * To add a tab, write a file in tabs/, and name it here and in html.rs. A tab has:
 * - a `label`, and the `noun` and the `total` of its items. One that `isOptional` is hidden if there are none;
 * - the ids of the `controls` that apply to it;
 * - `select(choice)`, which gives the items that a view shows, and `draw(items, choice)`, which makes their list;
 * - perhaps `start(items, choice)`, which gives the path of an item to bring into sight.
 */
const TABS = { tests: testsTab, gaps: gapsTab, mutants: mutantsTab, omissions: omissionsTab };
const CONTROLS = new Set(Object.values(TABS).flatMap((tab) => tab.controls));

function draw() {
  shown = resolve(asked);
  const [tab, items, { view }] = [TABS[shown.tab], shown.items[shown.tab], shown];
  drawControls(tab, shown);
  drawScores(view);
  const within = view.file && `, those in ${view.function || view.file}`;
  byId("count").textContent = `Showing ${items.length} of ${counted(tab.total, tab.noun)}${within}`;
  const list = tab.draw(items, shown);
  byId("listing").replaceChildren(list?.firstChild ? list : nothing(tab));
}

function drawControls(tab, { view, exact, found, statuses, items }) {
  for (const control of byId("tabs").children) {
    control.ariaPressed = TABS[control.value] === tab;
    control.lastChild.textContent = items[control.value].length;
  }
  for (const id of CONTROLS) byId(id).hidden = !tab.controls.includes(id);
  const byStatus = Map.groupBy(found, (mutant) => mutant.status);
  for (const { control: box, lastChild: count } of byId("statuses").children) {
    box.checked = statuses.includes(box.value);
    count.textContent = byStatus.get(box.value)?.length ?? 0;
  }
  byId("filters").disabled = Boolean(exact);
  byId("debt").checked = !view.debt;
  byId("unfold").checked = Boolean(view.lines);
  byId("operator").value = view.operator;
  byId("search").value = view.search;
}

function nothing({ noun, total }) {
  const reset = button("", () => change({ search: "", ...NO_FILTERS }), "Clear the search and the filters.");
  return element("p.empty.quiet", ...(total > 0 ? [`No ${noun} matches. `, reset] : [`There is no ${noun}.`]));
}

/** A search stays in its tab, unless it names something that only another can show. */
function searchFor(text) {
  const { exact, items, tab } = resolve({ ...asked, search: text });
  change({ search: text, ...(exact && items[tab].length === 0 && { show: "" }) }, { isTyping: true });
}

function chooseStatuses() {
  const ticked = Array.from(byId("statuses").querySelectorAll(":checked"), (box) => box.value);
  change({ show: "mutants", statuses: ticked.join("-") || "none" });
}

// Start

byId("command").textContent = ["cargo mutagen", ...report.arguments].join(" ");
for (const sentence of report.caveats) {
  byId("notices").appendChild(prose("li", sentence)).append(" ", link({ show: "omissions" }, "Show all"));
}
for (const notice of report.notices) byId("notices").append(prose("li", notice));

for (const [show, { label, total, isOptional }] of Object.entries(TABS)) {
  const control = button("", () => change({ show }), `${label} `, element("span.quiet"));
  if (total > 0 || !isOptional) byId("tabs").append(Object.assign(control, { id: `show-${show}`, value: show }));
}
for (const [rank, { label }] of Object.entries(RANKINGS)) {
  byId("rankings").append(Object.assign(button("", () => prefer({ rank }), label), { value: rank }));
}
for (const status of Object.keys(TONES)) {
  const box = Object.assign(element("input"), { type: "checkbox", value: status });
  const chip = element(`label.${TONES[status]}`, box, statusWords(status), element("span.quiet"));
  if (everything.mutants.some((mutant) => mutant.status === status)) byId("statuses").append(chip);
}
const operators = [...new Set(everything.mutants.map((mutant) => mutant.operator))].sort();
byId("operator").append(...operators.map((operator) => new Option(operator, operator)));
byId("debt").parentNode.hidden = !everything.mutants.some((mutant) => mutant.debt);

byId("search").oninput = ({ target }) => searchFor(target.value);
byId("operator").oninput = ({ target }) => change({ operator: target.value });
byId("debt").oninput = ({ target }) => change({ debt: target.checked ? "" : "hidden" });
byId("statuses").oninput = chooseStatuses;
byId("unfold").oninput = ({ target }) => prefer({ lines: target.checked ? "all" : "" });
arrive();
