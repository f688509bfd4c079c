// The tab of gaps, the most telling first.

const gapsTab = {
  label: "Gaps",
  noun: "gap",
  total: gaps.length,
  controls: ["filters"],
  select({ found }) {
    const met = new Set(found.map((mutant) => mutant.gap));
    return gaps.filter((gap) => met.has(gap));
  },
  draw: (items) => lazily(items, { height: 320, draw: gapCard, keyOf: (gap) => gap.id }),
  start: ([first], { exact }) => exact && first && [first.id],
};

function gapCard(gap) {
  const [example, ...others] = gap.mutants;
  const facts = element(
    "p.facts",
    element("span.about", mutantsLink(gap)),
    example.debt && element("span.debt", "Known debt"),
    copyable("span.id", gap.id, link(gap.id, gap.id)),
  );
  const otherCards = () => lazily(others, { height: 220, draw: mutantCard, keyOf: (mutant) => mutant.id });
  return card(
    ".gap",
    gap.id,
    prose("h3.summary", gap.summary),
    facts,
    mutantCard(example, { isExample: true }),
    ...suggestedTests(gap),
    ...commands(gap.id, true),
    others.length > 0 && disclosure(gap.id, counted(others.length, "other mutant"), otherCards),
  );
}

/** Every test that detects any of the gap's mutants. All but its own are folded away. */
function suggestedTests(gap) {
  const own = suggestions.tests[gap.suggestion];
  if (!own) return [];
  const others = suggestions.tests.filter((test) => test !== own && detectedBy(test, gap) > 0);
  const draw = () => element("div", ...others.flatMap((test) => suggestedTest(test, gap)));
  const more = others.length > 0 && element("div", disclosure(`${gap.id} tests`, counted(others.length, "other test"), draw));
  return [...suggestedTest(own, gap), more];
}

const detectedBy = (test, gap) => gap.mutants.filter((mutant) => test.mutants.includes(mutant.id)).length;

function suggestedTest(test, gap) {
  const text = test.code.trimEnd();
  const share = `${detectedBy(test, gap)} of ${gap.mutants.length}`;
  const heading = `This test for \`${test.file}\` detects ${share}. It pins today's behaviour, so check what it expects:`;
  const code = element("pre", new Code(text).coloured(0, text.length));
  return [prose("p.reason", heading), copyable("div.suggestion", text, code)];
}
