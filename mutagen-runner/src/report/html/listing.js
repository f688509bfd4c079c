// The listing: lines of source, with each mutant under the line where it starts.

const STATUSES = {
  Survived: { label: "Survived", tone: "undetected" },
  NoCoverage: { label: "Not reached", tone: "undetected" },
  Killed: { label: "Killed", tone: "detected" },
  Timeout: { label: "Timed out", tone: "detected" },
  RuntimeError: { label: "Not judged", tone: "unjudged" },
  Pending: { label: "Not run", tone: "unjudged" },
  Ignored: { label: "Harmless", tone: "outside" },
  CompileError: { label: "Does not compile", tone: "outside" },
};

/** Lines left unfolded on each side of a mutant. */
const CONTEXT_LINES = 3;
/** A diff shows this much of the change, and this many characters on each side of it. */
const DIFF_LIMITS = { lines: 6, characters: 600, context: 120 };

/** The elements that show `mutants`, which are in order of location. */
function* listing(file, mutants, unfolded) {
  const code = (file.code ??= new Code(file.source));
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
    yield card(code, mutant);
    yield* linesUpTo(Math.min(line + CONTEXT_LINES, mutants[at + 1]?.location.start.line ?? Infinity));
  }
  yield* foldUpTo(code.lineCount);
}

function sourceLine(code, line) {
  return codeRow("div.line", line, code.coloured(code.lineStart(line), code.lineEnd(line)));
}

/** The style sheet draws the gutter, so that it is not copied with the code. */
function codeRow(selector, gutter, ...children) {
  const row = element(selector, element("code", ...children));
  row.dataset.gutter = gutter;
  return row;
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

function card(code, mutant) {
  const { label, tone } = STATUSES[mutant.status];
  const { debt, nextStep, output } = mutant.mutagen;
  const heading = element(
    "h3",
    element("span.status", label),
    debt && element("span.debt", "Known debt"),
    element("span.about", `${mutant.mutatorName} in `, element("code", mutant.mutagen.function)),
    Object.assign(element("a", mutant.id), { href: `#${mutant.id}`, title: "A link to this mutant" }),
  );
  const article = element(
    `article.mutant.${tone}`,
    heading,
    ...diff(code, mutant),
    mutant.statusReason && prose("p.reason", mutant.statusReason),
    nextStep && prose("p.next-step", nextStep),
    mutant.killedBy && tests("Detected by", mutant.killedBy),
    mutant.coveredBy && tests("Reached by", mutant.coveredBy),
    output && disclosure("Test output", () => element("pre", output)),
  );
  return Object.assign(article, { tabIndex: -1 });
}

function diff(code, { location, replacement }) {
  const [start, end] = [code.offset(location.start), code.offset(location.end)];
  const [lineStart, lineEnd] = [code.lineStart(location.start.line), code.lineEnd(location.end.line)];
  const from = Math.max(lineStart, start - DIFF_LIMITS.context);
  const to = Math.min(lineEnd, end + DIFF_LIMITS.context);
  const before = () => [from > lineStart && "…", code.coloured(from, start)];
  const after = () => [code.coloured(end, to), to < lineEnd && "…"];
  const row = (selector, sign, change) => codeRow(selector, sign, ...before(), change, ...after());
  return [
    row("div.removed", "−", element("del", ...abridged(code, start, end))),
    row("div.added", "+", element("ins", ...abridged(new Code(replacement), 0, replacement.length))),
  ];
}

function abridged(code, from, to) {
  const opening = code.text.slice(from, Math.min(to, from + DIFF_LIMITS.characters));
  const cut = from + opening.split("\n", DIFF_LIMITS.lines).join("\n").length;
  return [code.coloured(from, cut), cut < to && " … "];
}

function tests(relation, ids) {
  const list = () => lazily(mapped(ids, (id) => element("div", element("code", testNames.get(id)))));
  if (ids.length > 1) return disclosure(`${relation} ${counted(ids.length, "test")}`, list);
  return element("p.quiet", `${relation} `, element("code", testNames.get(ids[0])));
}

/** Its content is drawn when it is first opened. */
function disclosure(summary, draw) {
  const details = element("details", element("summary", summary));
  details.addEventListener("toggle", () => details.append(draw()), { once: true });
  return details;
}
