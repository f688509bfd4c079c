// The listing: lines of source, with each mutant under the line where it starts.

/** Lines left unfolded on each side of a mutant. */
const CONTEXT_LINES = 3;

/** The elements that show `mutants`, which are in order of location. */
function* listing(file, mutants, unfolded) {
  const code = codeOf(file);
  let next = 1;

  function* linesUpTo(last) {
    for (; next <= Math.min(last, code.lineCount); next++) yield sourceLine(code, next);
  }

  function* foldUpTo(last) {
    // A fold takes up a line itself, so one that hides a few is only in the way.
    if (unfolded || last - next < CONTEXT_LINES) return yield* linesUpTo(last);
    yield fold(code, next, last);
    next = last + 1;
  }

  yield element("h2", file.name);
  for (const [at, mutant] of mutants.entries()) {
    const { line } = mutant.location.start;
    yield* foldUpTo(line - CONTEXT_LINES - 1);
    yield* linesUpTo(line);
    yield mutantCard(mutant);
    const nextLine = mutants[at + 1]?.location.start.line ?? Infinity;
    yield* linesUpTo(Math.min(line + CONTEXT_LINES, nextLine));
  }
  yield* foldUpTo(code.lineCount);
}

function sourceLine(code, line) {
  return codeRow("div.line", line, code.coloured(code.lineStart(line), code.lineEnd(line)));
}

function fold(code, first, last) {
  function* lines() {
    for (let line = first; line <= last; line++) yield sourceLine(code, line);
  }

  function open({ currentTarget }) {
    const opened = Object.assign(lazily(lines()), { tabIndex: -1 });
    currentTarget.replaceWith(opened);
    opened.focus({ preventScroll: true });
  }

  return button(".fold", open, `Show lines ${first} to ${last}`);
}
