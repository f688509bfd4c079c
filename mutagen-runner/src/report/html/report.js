// The report's data, as data.rs packed it, linked up for the page.

const report = JSON.parse(byId("report").textContent);
const { suggestions, texts } = report;

/** In the order of the filters. */
const TONES = {
  Survived: "undetected",
  NoCoverage: "undetected",
  Killed: "detected",
  Timeout: "detected",
  RuntimeError: "unjudged",
  Pending: "unjudged",
  Ignored: "outside",
  CompileError: "outside",
};

/** "No coverage", as the terminal has it. */
function statusWords(status) {
  return status.replace(/\B[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
}

const isUndetected = (mutant) => TONES[mutant.status] === "undetected";
const worstFirst = (a, b) => b.undetected - a.undetected || b.detected - a.detected;

function unpacked(file, [id, status, debt, where, words, tests, output]) {
  const [operator, path, replacement, reason, nextStep] = words;
  return {
    id,
    status,
    debt: Boolean(debt),
    file,
    location: { start: { line: where[0], column: where[1] }, end: { line: where[2], column: where[3] } },
    operator: texts[operator],
    function: texts[path],
    replacement: texts[replacement],
    reason: texts[reason],
    nextStep: texts[nextStep],
    // These two stay lists of indices into `texts` until they are shown.
    tests: report.testLists[tests],
    output,
    gap: undefined,
  };
}

/** A scope is a set of mutants with a name and a score: everything, a file or a function. */
function scope(name, mutants) {
  const count = (tone) => mutants.reduce((sum, mutant) => sum + (TONES[mutant.status] === tone), 0);
  return { name, mutants, detected: count("detected"), undetected: count("undetected") };
}

const files = report.files.map(({ name, source, mutants: rows }) => {
  const file = { source };
  const mutants = rows.map((row) => unpacked(file, row));
  const groups = Map.groupBy(mutants, (mutant) => mutant.function);
  const functions = Array.from(groups, ([path, own]) => ({ ...scope(path, own), file })).sort(worstFirst);
  return Object.assign(file, scope(name, mutants), { functions });
});
files.sort(worstFirst);

const filesByName = new Map(files.map((file) => [file.name, file]));
const functions = files.flatMap((file) => file.functions).sort(worstFirst);
const everything = scope("All files", files.flatMap((file) => file.mutants));

const mutantsById = new Map(everything.mutants.map((mutant) => [mutant.id, mutant]));
const gaps = report.gaps.map((gap) => ({ ...gap, mutants: gap.mutants.map((id) => mutantsById.get(id)) }));
for (const gap of gaps) for (const mutant of gap.mutants) mutant.gap = gap;

function codeOf(file) {
  return (file.code ??= new Code(file.source));
}
