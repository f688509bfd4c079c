// The tab of code that the score says nothing about. The report words each kind, so the page knows none of them.

const omissions = report.omissions.flatMap((kind) => kind.places.map((place) => ({ ...place, kind })));

const omissionsTab = {
  label: "Not examined",
  noun: "place",
  total: omissions.length,
  isOptional: true,
  controls: [],
  select({ view }) {
    const query = view.search.trim().toLowerCase();
    const words = ({ file, line, name = "" }) => `${file}:${line} ${moduleOf(file)}::${plainPath(name)} ${name}`;
    const isChosen = ({ file, name }) => ["", file].includes(view.file) && ["", name].includes(view.function);
    return omissions.filter((place) => isChosen(place) && (!query || words(place).toLowerCase().includes(query)));
  },
  draw(items) {
    const kinds = [...Map.groupBy(items, (place) => place.kind)];
    return lazily(kinds, { height: 600, draw: omissionSection, keyOf: ([kind]) => kind.heading });
  },
};

function omissionSection([kind, places]) {
  const heading = prose("h2", kind.heading);
  if (places.length < kind.places.length) heading.append(" ", element("span.quiet", `${places.length} shown`));
  const keyOf = ({ file, line, name }) => `${file}:${line} ${name}`;
  const draw = (place) =>
    card(".omission.facts", keyOf(place), placeLink(place.file, place), place.name && element("code", place.name));
  return disclosure(kind.heading, heading, () => lazily(places, { height: 32, draw, keyOf }), { startsOpen: true });
}
