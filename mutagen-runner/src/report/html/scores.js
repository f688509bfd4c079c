// The table of scores, worst first, in which the reader chooses a file or a function.

const SCORE_ROW_HEIGHT = 30;

const RANKINGS = {
  "": { label: "Files", list: () => lazily(files, { height: SCORE_ROW_HEIGHT, draw: fileScores }) },
  functions: { label: "Functions", list: () => functionScores(functions, { withFile: true }) },
};

/** The table is drawn again only for another ranking, so that it keeps its folds and its place. */
function drawScores({ rank }) {
  const [table, ranking] = [byId("scores"), Object.hasOwn(RANKINGS, rank) ? rank : ""];
  for (const control of byId("rankings").children) control.ariaPressed = control.value === ranking;
  if (table.dataset.ranking !== ranking) {
    table.dataset.ranking = ranking;
    table.replaceChildren(scoreRow(".total", everything, { file: "", function: "" }), RANKINGS[ranking].list());
  }
  table.querySelectorAll(".score-row").forEach(markIfChosen);
}

function fileScores(file) {
  const folder = Object.assign(button(".folder", () => setOpen(!parts.firstChild)), {
    ariaLabel: `Functions of ${file.name}`,
  });
  const row = scoreRow(".file", file, { file: file.name, function: "" });
  const parts = element("div");

  function setOpen(isOpen) {
    folder.ariaExpanded = isOpen;
    parts.replaceChildren(...(isOpen ? [functionScores(file.functions)] : []));
    if (parts.isConnected) drawNearby();
  }

  row.addEventListener("click", () => parts.firstChild ?? setOpen(true));
  setOpen(files.length === 1);
  return element("div.file-scores", folder, row, parts);
}

function functionScores(some, { withFile = false } = {}) {
  const draw = (it) => {
    const row = scoreRow(".function", it, { file: it.file.name, function: it.name });
    if (withFile) row.append(element("small.quiet", it.file.name));
    return row;
  };
  return lazily(some, { height: SCORE_ROW_HEIGHT, draw });
}

function scoreRow(selector, { name, detected, undetected }, choice) {
  // Rounded down, so that only a perfect score shows as 100%.
  const percent = Math.floor((1000 * detected) / (detected + undetected)) / 10;
  const score = element("span.score", Number.isNaN(percent) ? "–" : `${percent.toFixed(1)}%`);
  if (!Number.isNaN(percent)) score.style.setProperty("--detected", `${percent}%`);

  // An id or a place in the search box would overrule the choice.
  const choose = () => change({ ...choice, ...(shown.exact && { search: "" }) });
  const cells = [element("span", name), element("span", `${undetected}`), score];
  const row = Object.assign(button(`.score-row${selector}`, choose, ...cells), { choice });
  markIfChosen(row);
  return row;
}

function markIfChosen(row) {
  const { choice } = row;
  row.ariaCurrent = choice.file === shown.view.file && choice.function === shown.view.function ? "true" : null;
}
