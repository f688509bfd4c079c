// The card of a gap, and of a mutant.

/** Colour codes, which a test may print whether or not it has a terminal. */
const ESCAPE_CODE = /\x1b\[[0-?]*[ -/]*[@-~]/g;

function gapCard(gap) {
  const [example, ...others] = gap.mutants;
  const facts = element(
    "p.facts",
    element("span.about", counted(gap.mutants.length, "mutant")),
    gap.debt && element("span.debt", "Known debt"),
    copyable("span", gap.id, link(gap.id)),
  );
  const otherCards = () => lazily(mapped(others, mutantCard));
  return card(
    ".gap",
    gap.id,
    prose("h3.summary", gap.summary),
    facts,
    mutantCard(example, { hasCommands: false }),
    ...suggestedTest(suggestions.tests[gap.suggestion]),
    ...commands(gap.id, true),
    others.length > 0 && disclosure(counted(others.length, "other mutant"), otherCards),
  );
}

function mutantCard(mutant, { hasCommands = true } = {}) {
  const { debt, gap, nextStep, output } = mutant.mutagen;
  const { line, column } = mutant.location.start;
  const tries = suggestions.possiblyEquivalent[mutant.id];
  const heading = element(
    "h3.facts",
    element("span.status", statusWords(mutant.status)),
    debt && element("span.debt", "Known debt"),
    element("span.about", `${mutant.mutatorName} in `, element("code", mutant.mutagen.function)),
    copyable("span.place", `${mutant.file.name}:${line}:${column}`),
    copyable("span.id", mutant.id, link(mutant.id)),
  );
  return card(
    `.mutant.${TONES[mutant.status]}`,
    mutant.id,
    heading,
    ...diff(mutant),
    mutant.statusReason && prose("p.reason", mutant.statusReason),
    nextStep && prose("p.next-step", nextStep),
    tries && element("p", `Possibly equivalent: ${tries} inputs reached it, and none told it apart.`),
    mutant.killedBy && tests("Detected by", mutant.killedBy),
    mutant.coveredBy && tests("Reached by", mutant.coveredBy),
    output && disclosure("Test output", () => element("pre", output.replace(ESCAPE_CODE, ""))),
    hasCommands && gap && element("p.quiet", "Part of gap ", link(gap)),
    ...(hasCommands && mutant.status !== "CompileError" ? commands(mutant.id, Boolean(gap)) : []),
  );
}

function card(selector, id, ...children) {
  const article = Object.assign(element(`article${selector}`, ...children), { tabIndex: -1 });
  article.dataset.id = id;
  return article;
}

function link(id) {
  return Object.assign(element("a", id), { href: `#${id}` });
}

/** `accept` refuses the empty reason, so the line does nothing until the reader has given one. */
function commands(id, canBeAccepted) {
  const line = (name, rest = "") =>
    copyable("p.command", `cargo mutagen ${name} ${id}${document.body.dataset.options}${rest}`);
  return [line("replay"), canBeAccepted && line("accept", " --reason ''")];
}

function suggestedTest(test) {
  if (!test) return [];
  const text = test.code.trimEnd();
  const heading = `A test for \`${test.file}\`. It pins today's behaviour, so check what it expects:`;
  const code = element("pre", new Code(text).coloured(0, text.length));
  return [prose("p.reason", heading), copyable("div.suggestion", text, code)];
}

function tests(relation, ids) {
  const name = (id) => element("code", testNames.get(id));
  const list = () => lazily(mapped(ids, (id) => element("div", name(id))));
  if (ids.length > 1) return disclosure(`${relation} ${counted(ids.length, "test")}`, list);
  return element("p.quiet", `${relation} `, name(ids[0]));
}
