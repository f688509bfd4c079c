// The page: it draws the view that the address holds, and its controls change the address.

const presentStatuses = new Set(everything.mutants.map((mutant) => mutant.status));
const statusFilters = Object.keys(TONES)
  .filter((status) => presentStatuses.has(status))
  .map((status) => {
    const box = Object.assign(element("input"), { type: "checkbox", value: status });
    const count = element("span.quiet");
    return { box, count, chip: element(`label.${TONES[status]}`, box, statusWords(status), count) };
  });

function draw() {
  const view = currentView();
  const shown = resolve(view);
  drawControls(view, shown);
  drawScores(view);
  byId("count").textContent =
    shown.show === "gaps"
      ? `Showing ${shown.gaps.length} of ${counted(gaps.length, "gap")}`
      : `Showing ${shown.mutants.length} of ${counted(shown.chosen.length, "mutant")}`;
  byId("listing").replaceChildren(lazily(contents(view, shown)));
}

function drawControls(view, { show, statuses, found }) {
  for (const tab of ["gaps", "mutants"]) byId(`show-${tab}`).ariaPressed = show === tab;
  byId("statuses").hidden = byId("unfold").parentNode.hidden = show === "gaps";
  for (const { box, count } of statusFilters) {
    box.checked = statuses.includes(box.value);
    count.textContent = found.filter((mutant) => mutant.status === box.value).length;
  }
  byId("debt").checked = !view.debt;
  byId("unfold").checked = Boolean(view.lines);
  byId("operator").value = view.operator;
  byId("search").value = view.search;
}

function* contents(view, { show, gaps, mutants, found }) {
  if (show === "gaps") {
    yield* mapped(gaps, gapCard);
    if (gaps.length === 0) yield element("p.empty.quiet", "No gap matches.");
    return;
  }
  for (const [file, own] of Map.groupBy(mutants, (mutant) => mutant.file)) {
    yield* listing(file, own, Boolean(view.lines));
  }
  if (mutants.length > 0) return;
  const reveal = button("", () => change({ statuses: "" }), "Show those with another status.");
  yield element("p.empty.quiet", "No mutant matches. ", found.length > 0 && reveal);
}

// History

const topCards = () => Array.from(document.querySelectorAll("#listing > div > article"));
const findCard = (find) => drawUntil(byId("listing").firstChild, () => topCards().find(find));

/** Typing goes on in one entry of the history. Any other change gets an entry of its own. */
function change(parts) {
  const old = currentView();
  const isTyping = Object.keys(parts).join() === "search" && old.search && !linkedId();
  savePosition();
  history[isTyping ? "replaceState" : "pushState"](null, "", addressOf({ ...old, ...parts }));
  draw();
  scrollTo(0, Math.min(scrollY, document.querySelector("search").offsetTop));
}

/** By a card, since the list is drawn lazily and what was unfolded will be folded again. */
function savePosition() {
  const cards = topCards();
  const card = cards.find((card) => card.getBoundingClientRect().bottom > 0) ?? cards.at(-1);
  const position = card && { id: card.dataset.id, top: card.getBoundingClientRect().top };
  history.replaceState(position ?? null, "");
}

function arrive() {
  const position = history.state;
  draw();
  if (position) {
    const card = findCard((card) => card.dataset.id === position.id);
    if (card) scrollBy(0, card.getBoundingClientRect().top - position.top);
  } else if (linkedId()) {
    focusOn(findCard(() => true));
  }
}

// Keys

function focusOn(card) {
  card?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: card.offsetHeight < innerHeight * 0.8 ? "center" : "start" });
}

/** Moves on from the card that has the focus, or else starts at the first one in view. */
function step(distance) {
  const current = topCards().findIndex((card) => card.contains(document.activeElement));
  if (current < 0) focusOn(findCard((card) => card.getBoundingClientRect().top >= 0));
  else if (current + distance >= 0) focusOn(findCard((_, at) => at === current + distance));
}

const KEYS = { j: () => step(1), k: () => step(-1), "/": () => byId("search").focus() };

addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("#search")) return step(1);
  const isTyping = event.target.matches("#search, select");
  const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
  if (isTyping || isShortcut || !Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  KEYS[event.key]();
});

// Start

const operators = [...new Set(everything.mutants.map((mutant) => mutant.mutatorName))].sort();
for (const notice of report.mutagen.notices) byId("notices").append(prose("li", notice));
byId("statuses").append(...statusFilters.map(({ chip }) => chip));
byId("operator").append(...operators.map((operator) => new Option(operator, operator)));
byId("debt").parentNode.hidden = !everything.mutants.some((mutant) => mutant.mutagen.debt);

byId("show-gaps").onclick = () => change({ ...leavingLink(), show: "gaps" });
byId("show-mutants").onclick = () => change({ ...leavingLink(), show: "mutants" });
byId("debt").oninput = ({ target }) => change({ debt: target.checked ? "" : "hidden" });
byId("unfold").oninput = ({ target }) => change({ lines: target.checked ? "all" : "" });
byId("operator").oninput = ({ target }) => change({ operator: target.value });
byId("search").oninput = ({ target }) => change({ search: target.value });
byId("statuses").oninput = () => {
  const ticked = statusFilters.filter(({ box }) => box.checked).map(({ box }) => box.value);
  change({ ...leavingLink(), show: "mutants", statuses: ticked.join("-") || "none" });
};

let saving;
addEventListener("scroll", () => {
  clearTimeout(saving);
  saving = setTimeout(savePosition, 100);
});
addEventListener("click", savePosition, { capture: true });
addEventListener("popstate", arrive);
history.scrollRestoration = "manual";
arrive();
