// A mutant's change, as a removed row and an added one.

/** A diff shows this much of the change, and this many characters on each side of it. */
const DIFF_LIMITS = { lines: 6, characters: 600, context: 120 };

function diff({ file, location, replacement }) {
  const [code, added] = [codeOf(file), new Code(replacement)];
  const [start, end] = [code.offset(location.start), code.offset(location.end)];
  const [lineStart, lineEnd] = [code.lineStart(location.start.line), code.lineEnd(location.end.line)];
  const from = Math.max(lineStart, start - DIFF_LIMITS.context);
  const to = Math.min(lineEnd, end + DIFF_LIMITS.context);
  const skipped = lengthToSkip(code.text.slice(start, end), replacement);

  // A narrow window has no room for the indentation.
  const indent = code.text.slice(from, start).match(/^[ \t]*/)[0];
  const opening = () => [element("span.indent", indent), code.coloured(from + indent.length, start)];
  const before = () => (skipped > 0 ? ["…\n"] : [from > lineStart && "…", ...opening()]);
  const after = () => [code.coloured(end, to), to < lineEnd && "…"];
  const row = (selector, sign, change) => codeRow(selector, sign, ...before(), change, ...after());
  return [
    row("div.removed", "−", element("del", ...abridged(code, start + skipped, end))),
    row("div.added", "+", element("ins", ...abridged(added, skipped, replacement.length))),
  ];
}

/** How much of their common start to leave out, so that the first difference is in sight. */
function lengthToSkip(removed, added) {
  let common = 0;
  while (common < removed.length && removed[common] === added[common]) common++;
  const shared = removed.slice(0, common);
  const { lines, characters, context } = DIFF_LIMITS;
  if (shared.split("\n").length < lines && common < characters - context) return 0;
  return Math.max(shared.lastIndexOf("\n") + 1, common - context);
}

function abridged(code, from, to) {
  const opening = code.text.slice(from, Math.min(to, from + DIFF_LIMITS.characters));
  const cut = from + opening.split("\n", DIFF_LIMITS.lines).join("\n").length;
  return [code.coloured(from, cut), cut < to && " … "];
}
