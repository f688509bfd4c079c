// What the reader has chosen to see. It lives in the address, so that Back and links bring it back.

/** Every part is text, and where it is empty the page chooses. */
const NO_FILTERS = {
  file: "",
  function: "",
  statuses: "", // joined by "-"
  operator: "",
  debt: "", // "hidden"
};
const PLAIN_VIEW = {
  show: "", // a key of `TABS`
  search: "",
  ...NO_FILTERS,
  line: "", // of `file`, to go to
  lines: "", // "all"
  rank: "", // "functions"
};

/** These parts say how to show things. They follow the reader through links, Back and Forward. */
const preferencesOf = ({ lines, rank }) => ({ lines, rank });

const filledIn = (view) => Object.fromEntries(Object.entries(view).filter(([, value]) => value));

/** `#ID` is short for `#search=ID`. */
function addressedParts() {
  const fragment = location.hash.slice(1);
  return filledIn(Object.fromEntries(new URLSearchParams(fragment.includes("=") ? fragment : `search=${fragment}`)));
}

function addressOf(view) {
  return `#${new URLSearchParams(filledIn(view))}`.replace(/^#search=(?=[^&]*$)/, "#");
}

/** All that the controls, the counts and the list show of a view. They cannot disagree, since each reads only this. */
function resolve(asked) {
  const { mutants: matches, exact, place } = search(asked.search);
  const view = exact ? { ...asked, ...NO_FILTERS } : asked;
  const found = matches.filter(
    (mutant) =>
      (!view.file || mutant.file.name === view.file) &&
      (!view.function || mutant.function === view.function) &&
      (!view.operator || mutant.operator === view.operator) &&
      !(view.debt && mutant.debt),
  );
  const showsAll = exact || !found.some(isUndetected);
  const usual = Object.keys(TONES).filter((status) => showsAll || TONES[status] === "undetected");
  const statuses = view.statuses ? view.statuses.split("-") : usual;
  const marked = view.line && !exact ? { file: filesByName.get(view.file), line: Number(view.line) } : place;

  const choice = { view, exact, found, statuses, marked: marked?.file && marked };
  const items = Object.fromEntries(Object.entries(TABS).map(([name, tab]) => [name, tab.select(choice)]));
  const fullTab = [exact, ...Object.keys(TABS)].find((name) => items[name]?.length > 0);
  const tab = Object.hasOwn(TABS, view.show) ? view.show : (fullTab ?? "mutants");
  return { ...choice, items, tab };
}
