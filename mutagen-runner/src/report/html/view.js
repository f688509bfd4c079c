// What the reader has chosen to see. It lives in the address, so that Back and links bring it back.

/** Every part is text, and where it is empty the page chooses. */
const PLAIN_VIEW = {
  show: "", // "gaps" or "mutants"
  file: "",
  function: "",
  statuses: "", // joined by "-"
  operator: "",
  search: "",
  debt: "", // "hidden"
  lines: "", // "all"
};

/** `#ID` is a link to a mutant or a gap. */
function linkedId() {
  return location.hash.includes("=") ? "" : location.hash.slice(1);
}

function currentView() {
  if (linkedId()) return { ...PLAIN_VIEW, search: linkedId() };
  return { ...PLAIN_VIEW, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
}

/** A link shows its id in the search box, which would narrow whatever the reader chooses next. */
function leavingLink() {
  return linkedId() ? { search: "" } : {};
}

function addressOf(view) {
  return `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`;
}

/** `Version::from_str` for `<Version as FromStr>::from_str`, and `Stack::pop` for `Stack<T>::pop`. */
function plainPath(path) {
  const innermost = /(^|::)<([^<>]*?)(?: as [^<>]*)?>(?=::)|(?<=\w)<[^<>]*>/g;
  const simpler = path.replace(innermost, "$1$2");
  return simpler === path ? path : plainPath(simpler);
}

/** The gaps or the mutants that a view shows, and the choices that the page made for it. */
function resolve(view) {
  const query = view.search.trim().toLowerCase();
  // A shorter word, such as `add`, is more likely part of a name.
  const isId = (id) => query.length >= 4 && id?.startsWith(query);
  const mentions = (text) => text.toLowerCase().includes(query);
  const isFound = ({ id, file, mutagen: { function: path, gap } }) =>
    isId(id) || isId(gap) || mentions(file.name) || mentions(path) || mentions(plainPath(path));
  const isChosen = ({ file, mutagen }) =>
    ["", file.name].includes(view.file) && ["", mutagen.function].includes(view.function);
  const passes = (mutant) =>
    (!view.operator || mutant.mutatorName === view.operator) && !(view.debt && mutant.mutagen.debt);

  // An id names one mutant, so no filter hides it.
  const named = everything.mutants.filter((mutant) => isId(mutant.id));
  const chosen = everything.mutants.filter(isChosen);
  const found = named.length > 0 ? named : chosen.filter(isFound).filter(passes);

  const isShown = new Set(found);
  const shownGaps = gaps.filter((gap) => gap.mutants.some((mutant) => isShown.has(mutant)));
  const hasGaps = shownGaps.length > 0 && named.length === 0;
  const show = query && !hasGaps ? "mutants" : view.show || (hasGaps ? "gaps" : "mutants");

  const isUsual = (status) => TONES[status] === "undetected" || !found.some(isUndetected);
  const wanted = named.length === 0 && view.statuses ? view.statuses.split("-") : null;
  const statuses = wanted ?? Object.keys(TONES).filter(isUsual);
  const mutants = found.filter((mutant) => statuses.includes(mutant.status));
  return { show, statuses, chosen, found, mutants, gaps: shownGaps };
}
