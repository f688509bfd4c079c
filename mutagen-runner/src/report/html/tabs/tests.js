// The tab of what `cargo mutagen tests` found. The report words each kind.

const weakTests = report.weakTests.flatMap(([heading, tests]) => tests.map((test) => ({ ...test, heading })));

const testsTab = {
  label: "Weak tests",
  noun: "test",
  total: weakTests.length,
  isOptional: true,
  controls: [],
  select({ view }) {
    const query = view.search.trim().toLowerCase();
    // A pasted place may have more before it, as an absolute path does.
    const isAt = ({ file, line }) => `${query}:`.includes(`${file}:${line}:`.toLowerCase());
    const mentions = ({ file, line, name }) => `${file}:${line} ${name}`.toLowerCase().includes(query);
    const isChosen = ({ file }) => ["", file].includes(view.file) && !view.function;
    return weakTests.filter((test) => isChosen(test) && (isAt(test) || mentions(test)));
  },
  draw(items) {
    const kinds = [...Map.groupBy(items, (test) => test.heading)];
    return lazily(kinds, { height: 600, draw: testSection, keyOf: ([heading]) => heading });
  },
};

function testSection([heading, tests]) {
  const keyOf = (test) => test.name;
  const draw = (test) => card(".omission.facts", test.name, placeLink(test.file, test), element("code", test.name));
  const title = element("h2", heading, " ", element("span.quiet", String(tests.length)));
  return disclosure(heading, title, () => lazily(tests, { height: 32, draw, keyOf }), { startsOpen: true });
}
