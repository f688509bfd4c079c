// The tab of mutants: lines of source, with each mutant under the line where it starts.

/** Lines left unfolded on each side of a mutant, and of the line that a link leads to. */
const CONTEXT_LINES = { mutant: 3, marked: 20 };
const LINE_HEIGHT = 20;

const mutantsTab = {
  label: "Mutants",
  noun: "mutant",
  total: everything.mutants.length,
  controls: ["filters", "statuses", "lines"],
  select: ({ found, statuses }) => found.filter((mutant) => statuses.includes(mutant.status)),
  draw(items, choice) {
    const byFile = Map.groupBy(items, (mutant) => mutant.file);
    if (choice.marked && !byFile.has(choice.marked.file)) byFile.set(choice.marked.file, []);
    const draw = ([file, mutants]) => fileSection(file, mutants, choice);
    return byFile.size > 0 && lazily([...byFile], { height: 600, draw, keyOf: ([file]) => file.name });
  },
  start([first], { exact, marked }) {
    if (exact && first) return [first.file.name, first.id];
    return marked && [marked.file.name, `line ${marked.line}`];
  },
};

function fileSection(file, mutants, { view, marked }) {
  const heading = element("h2", file.name, " ", element("span.quiet", counted(mutants.length, "mutant")));
  const markedLine = marked?.file === file ? marked.line : undefined;
  const rows = () => rowList(sourceRows(codeOf(file), file.name, mutants, markedLine, Boolean(view.lines)), 40);
  return disclosure(file.name, heading, rows, { startsOpen: true });
}

function rowList(rows, height) {
  return lazily(rows, { height, draw: (row) => row.draw(), keyOf: (row) => row.key });
}

function sourceRows(code, fileName, mutants, markedLine, showsAll) {
  const byLine = Map.groupBy(mutants, (mutant) => mutant.location.start.line);
  const isShown = new Uint8Array(code.lineCount + 1).fill(showsAll);
  const showAround = (line, context) => isShown.fill(true, Math.max(line - context, 0), line + context + 1);
  for (const line of byLine.keys()) showAround(line, CONTEXT_LINES.mutant);
  if (markedLine) showAround(markedLine, CONTEXT_LINES.marked);

  const lineRow = (line) => ({ key: `line ${line}`, draw: () => sourceLine(code, line, line === markedLine) });
  const foldRow = (first, last) => {
    const lines = () => rowList(Array.from({ length: last - first + 1 }, (_, at) => lineRow(first + at)), LINE_HEIGHT);
    const draw = () => element("div.fold", disclosure(`${fileName}:${first}`, `Lines ${first} to ${last}`, lines));
    return { key: `fold ${first}`, draw };
  };

  const rows = [];
  for (let line = 1; line <= code.lineCount; line++) {
    const nextShown = isShown.indexOf(1, line);
    const lastHidden = nextShown < 0 ? code.lineCount : nextShown - 1;
    // A fold takes up a line itself, so one that hides a few is only in the way.
    if (lastHidden - line >= CONTEXT_LINES.mutant) {
      rows.push(foldRow(line, lastHidden));
      line = lastHidden;
    } else {
      rows.push(lineRow(line));
      for (const mutant of byLine.get(line) ?? []) rows.push({ key: mutant.id, draw: () => mutantCard(mutant) });
    }
  }
  return rows;
}

function sourceLine(code, line, isMarked) {
  const text = code.coloured(code.lineStart(line), code.lineEnd(line));
  return codeRow(isMarked ? "div.line.marked" : "div.line", line, text);
}
