// The page: scores, filters and keys.

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("report").textContent);
const testNames = new Map(
  Object.values(report.testFiles).flatMap(({ tests }) => tests.map(({ id, name }) => [id, name])),
);

/** A scope is a set of mutants with a name and a score: everything, a file or a function. */
function scope(name, mutants) {
  const count = (tone) => mutants.filter((mutant) => STATUSES[mutant.status].tone === tone).length;
  return { name, mutants, detected: count("detected"), undetected: count("undetected") };
}

const worstFirst = (a, b) => b.undetected - a.undetected;
const files = Object.entries(report.files)
  .map(([path, { source, mutants }]) => ({ ...scope(path, mutants), source }))
  .sort(worstFirst);
const everything = scope("All files", files.flatMap((file) => file.mutants));

function functionsOf(file) {
  const groups = Map.groupBy(file.mutants, (mutant) => mutant.mutagen.function);
  return Array.from(groups, ([name, mutants]) => scope(name, mutants)).sort(worstFirst);
}

// Scores

/** What is chosen in the table of scores, as pairs of a file and some of its mutants. */
let chosen = [];

function scoreRow(selector, { name, detected, undetected }, choice) {
  // Rounded down, so that only a perfect score shows as 100%.
  const percent = Math.floor((1000 * detected) / (detected + undetected)) / 10;
  const score = element("span.score", Number.isNaN(percent) ? "–" : `${percent.toFixed(1)}%`);
  if (!Number.isNaN(percent)) score.style.setProperty("--detected", `${percent}%`);
  const row = button(`.score-row${selector}`, choose, element("span", name), element("span", `${undetected}`), score);

  function choose() {
    byId("scores").querySelector("[aria-current]")?.removeAttribute("aria-current");
    row.setAttribute("aria-current", "true");
    chosen = choice;
    drawListing();
  }

  return row;
}

/** A file's row, which shows its functions when it is chosen, and hides them when it is chosen again. */
function fileScores(file) {
  const row = scoreRow(".file", file, [[file, file.mutants]]);
  const group = element("div", row);
  const functionRow = (part) => scoreRow(".function", part, [[file, part.mutants]]);

  function expand(expanded) {
    row.ariaExpanded = expanded;
    row.nextSibling?.remove();
    if (expanded) group.append(lazily(mapped(functionsOf(file), functionRow)));
  }

  // Capturing runs this before the row's own handler marks it as chosen.
  row.addEventListener("click", () => expand(row.ariaExpanded === "false" || !row.ariaCurrent), { capture: true });
  expand(file === files[0]);
  return group;
}

// Filters

const statusFilters = Object.entries(STATUSES)
  .filter(([status]) => everything.mutants.some((mutant) => mutant.status === status))
  .map(([status, { label, tone }]) => {
    const checked = tone === "undetected" || everything.undetected === 0;
    const box = Object.assign(element("input"), { type: "checkbox", value: status, checked });
    const count = element("span.quiet");
    return { box, count, chip: element(`label.${tone}`, box, label, count) };
  });

function drawListing() {
  const [operator, query] = [byId("operator").value, byId("search").value.trim().toLowerCase()];
  const statuses = new Set(statusFilters.filter(({ box }) => box.checked).map(({ box }) => box.value));
  const mentions = (text) => text.toLowerCase().includes(query);
  const counts = {};
  const shown = [];
  for (const [file, mutants] of chosen) {
    const found = mutants
      .filter((mutant) => !operator || mutant.mutatorName === operator)
      .filter((mutant) => mentions(file.name) || mentions(mutant.mutagen.function) || mutant.id.startsWith(query));
    for (const { status } of found) counts[status] = (counts[status] ?? 0) + 1;
    const wanted = found.filter((mutant) => statuses.has(mutant.status));
    if (wanted.length > 0) shown.push([file, wanted]);
  }

  function* elements() {
    for (const [file, mutants] of shown) yield* listing(file, mutants, byId("unfold").checked);
    if (shown.length === 0) yield element("p.empty.quiet", "No mutant matches.");
  }

  const size = (pairs) => pairs.reduce((sum, [, mutants]) => sum + mutants.length, 0);
  for (const { box, count } of statusFilters) count.textContent = counts[box.value] ?? 0;
  byId("count").textContent = `Showing ${size(shown)} of ${counted(size(chosen), "mutant")}`;
  byId("listing").replaceChildren(lazily(elements()));
  scrollTo(0, Math.min(scrollY, document.querySelector("search").offsetTop));
}

/** `report.html#ID` shows that mutant, whatever its status. */
function followLink() {
  const id = location.hash.slice(1);
  const target = id && everything.mutants.find((mutant) => mutant.id.startsWith(id));
  if (target) statusFilters.find(({ box }) => box.value === target.status).box.checked = true;
  byId("search").value = id;
  byId("operator").value = "";
  byId("scores").firstChild.click();
}

// Keys

/** Moves on from the mutant that has the focus, or else starts at the first one in view. */
function focusMutant(step) {
  const cards = () => Array.from(document.querySelectorAll(".mutant"));
  const current = cards().indexOf(document.activeElement.closest(".mutant"));
  const find = () =>
    current < 0 ? cards().find((card) => card.getBoundingClientRect().top >= 0) : cards()[current + step];
  for (let more; step > 0 && !find() && (more = document.querySelector("#listing > div > .more")); ) more.click();
  find()?.focus({ preventScroll: true });
  document.activeElement.closest(".mutant")?.scrollIntoView({ block: "center" });
}

const KEYS = { j: () => focusMutant(1), k: () => focusMutant(-1), "/": () => byId("search").focus() };

addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("#search")) return focusMutant(1);
  const typing = event.target.matches("#search, select");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  KEYS[event.key]();
});

// Start

const operators = [...new Set(everything.mutants.map((mutant) => mutant.mutatorName))].sort();
for (const notice of report.mutagen.notices) byId("notices").append(prose("li", notice));
byId("statuses").append(...statusFilters.map(({ chip }) => chip));
byId("operator").append(...operators.map((operator) => new Option(operator, operator)));
byId("scores").append(
  scoreRow(".total", everything, files.map((file) => [file, file.mutants])),
  lazily(mapped(files, fileScores)),
);
addEventListener("input", drawListing);
addEventListener("hashchange", followLink);
followLink();
