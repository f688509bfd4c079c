// The card of a mutant, and the parts that other cards share.

/** Colour codes, which a test may print whether or not it has a terminal. */
const ESCAPE_CODE = /\x1b\[[0-?]*[ -/]*[@-~]/g;

function mutantCard(mutant, { isExample = false } = {}) {
  const { id, status, gap, nextStep, output } = mutant;
  const tries = suggestions.possiblyEquivalent[id];
  const heading = element(
    "h3.facts",
    element("span.status", statusWords(status)),
    mutant.debt && element("span.debt", "Known debt"),
    element("span.about", `${mutant.operator} in `, element("code", mutant.function)),
    placeLink(mutant.file.name, mutant.location.start, isUndetected(mutant) ? {} : { statuses: status }),
    copyable("span.id", id, link(id, id)),
  );
  const printed = () => element("pre", output.map((line) => texts[line]).join("\n").replace(ESCAPE_CODE, ""));
  return card(
    `.mutant.${TONES[status]}${isExample ? ".example" : ""}`,
    id,
    heading,
    ...diff(mutant),
    mutant.reason && prose("p.reason", mutant.reason),
    nextStep && gap?.wantsTest !== false && prose("p.next-step", nextStep),
    tries && element("p", `Possibly equivalent: ${tries} inputs reached it, and none told it apart.`),
    mutant.tests.length > 0 && testsOf(mutant),
    output.length > 0 && disclosure(`${id} output`, "Test output", printed),
    !isExample && gap && element("p.quiet.part-of", "Part of gap ", link(gap.id, gap.id), ". See ", mutantsLink(gap)),
    ...(isExample || status === "CompileError" ? [] : commands(id, Boolean(gap))),
  );
}

function card(selector, id, ...children) {
  const article = Object.assign(element(`article${selector}`, ...children), { tabIndex: -1 });
  article.dataset.id = id;
  return article;
}

/** A place to copy, which leads to its line if the report has the file. */
function placeLink(file, { line, column }, filters = {}) {
  const text = [file, line, column].filter(Boolean).join(":");
  const source = filesByName.has(file) ? link({ show: "mutants", file, line, ...filters }, text) : undefined;
  return copyable("span.place", text, source);
}

function mutantsLink(gap) {
  return link({ show: "mutants", search: gap.id }, `${counted(gap.mutants.length, "mutant")} in the source`);
}

/** `accept` refuses the empty reason, so the line does nothing until the reader has given one. */
function commands(id, canBeAccepted) {
  const line = (name, rest = "") => copyable("p.command", `cargo mutagen ${name} ${id}${report.options}${rest}`);
  return [line("replay"), canBeAccepted && line("accept", " --reason ''")];
}

function testsOf({ id, status, tests }) {
  const relation = TONES[status] === "detected" ? "Detected by" : "Reached by";
  if (tests.length === 1) return element("p.quiet", `${relation} `, element("code", texts[tests[0]]));
  const names = () => element("pre", tests.map((test) => texts[test]).join("\n"));
  return disclosure(`${id} tests`, `${relation} ${counted(tests.length, "test")}`, names);
}
