// The report's data, linked up for the page.

const report = JSON.parse(byId("report").textContent);
const { suggestions } = report.mutagen;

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
const worstFirst = (a, b) => b.undetected - a.undetected;

/** A scope is a set of mutants with a name and a score: everything, a file or a function. */
function scope(name, mutants) {
  const count = (tone) => mutants.filter((mutant) => TONES[mutant.status] === tone).length;
  return { name, mutants, detected: count("detected"), undetected: count("undetected") };
}

const files = Object.entries(report.files)
  .map(([path, { source, mutants }]) => ({ ...scope(path, mutants), source }))
  .sort(worstFirst);
for (const file of files) for (const mutant of file.mutants) mutant.file = file;

const everything = scope("All files", files.flatMap((file) => file.mutants));
const mutantsById = new Map(everything.mutants.map((mutant) => [mutant.id, mutant]));
const gaps = report.mutagen.gaps.map((gap) => ({
  ...gap,
  mutants: gap.mutants.map((id) => mutantsById.get(id)),
}));

const allTests = Object.values(report.testFiles).flatMap(({ tests }) => tests);
const testNames = new Map(allTests.map(({ id, name }) => [id, name]));

function codeOf(file) {
  return (file.code ??= new Code(file.source));
}

function functionsOf(file) {
  const groups = Map.groupBy(file.mutants, (mutant) => mutant.mutagen.function);
  return Array.from(groups, ([name, mutants]) => scope(name, mutants)).sort(worstFirst);
}
