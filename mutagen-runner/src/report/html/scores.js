// The table of scores, in which the reader chooses a file or a function.

function drawScores(view) {
  const table = byId("scores");
  const [hadFocus, { scrollTop }] = [table.contains(document.activeElement), table.parentNode];
  const total = scoreRow(".total", everything, view, { file: "", function: "" });
  const rows = lazily(mapped(files, (file) => fileScores(file, view)));
  table.replaceChildren(total, rows);
  const current = () => table.querySelector("[aria-current]");
  drawUntil(rows, current);
  table.parentNode.scrollTop = scrollTop;
  if (hadFocus) current()?.focus();
}

/** The chosen file shows its functions, or else the first does. */
function fileScores(file, view) {
  const row = scoreRow(".file", file, view, { file: file.name, function: "" });
  const isExpanded = file.name === (view.file || files[0].name);
  const functionRow = (part) =>
    scoreRow(".function", part, view, { file: file.name, function: part.name });
  row.ariaExpanded = isExpanded;
  return element("div", row, ...(isExpanded ? functionsOf(file).map(functionRow) : []));
}

function scoreRow(selector, { name, detected, undetected }, view, choice) {
  // Rounded down, so that only a perfect score shows as 100%.
  const percent = Math.floor((1000 * detected) / (detected + undetected)) / 10;
  const score = element("span.score", Number.isNaN(percent) ? "–" : `${percent.toFixed(1)}%`);
  if (!Number.isNaN(percent)) score.style.setProperty("--detected", `${percent}%`);

  const choose = () => change({ ...leavingLink(), ...choice });
  const cells = [element("span", name), element("span", `${undetected}`), score];
  const row = button(`.score-row${selector}`, choose, ...cells);
  if (choice.file === view.file && choice.function === view.function) row.ariaCurrent = "true";
  return row;
}
