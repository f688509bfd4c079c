// What the text in the search box means. People paste ids, links, commands, places and paths.

/** A shorter word, such as `add`, is more likely part of a name. */
const SHORTEST_ID = 4;

/**
 * The mutants that some text finds, in the order of the listing. An id or a place is `exact`: it names its mutants, and
 * so no filter hides them.
 */
function search(text) {
  const query = text.trim().replaceAll("\\", "/");
  if (!query) return { mutants: everything.mutants };
  const id = query.match(/#(\w+)$/)?.[1] ?? query.match(/\b[\da-fg][\da-f]{11}\b/i)?.[0];
  const exact = (id && withId(id)) || atPlace(query);
  if (exact) return exact;
  const mutants = withName(query);
  return (mutants.length === 0 && query.length >= SHORTEST_ID && withId(query)) || { mutants };
}

function withId(start) {
  const prefix = start.toLowerCase();
  const isGap = prefix.startsWith("g");
  const mutants = everything.mutants.filter((mutant) => (isGap ? mutant.gap : mutant)?.id.startsWith(prefix));
  return mutants.length > 0 && { mutants, exact: isGap ? "gaps" : "mutants" };
}

/** `file:line` or `file:line:column`. With no mutant that starts just there, those on or around the line will do. */
function atPlace(query) {
  const [, path, ...numbers] = query.match(/^(.*?[^:]):(\d+)(?::(\d+))?/) ?? [];
  if (!path) return null;
  const [line, column] = numbers.map(Number);
  const inFiles = filesAt(path).flatMap((file) => file.mutants);
  const around = inFiles.filter(({ location: { start, end } }) => start.line <= line && line <= end.line);
  const onLine = around.filter(({ location }) => location.start.line === line);
  const atColumn = onLine.filter(({ location }) => location.start.column === column);
  const mutants = [atColumn, onLine].find((some) => some.length > 0) ?? around;
  return { mutants, exact: "mutants", place: { file: filesAt(path)[0], line } };
}

/** The path may have more before it than the report's, as an absolute one does, or less. */
function filesAt(path) {
  const endsWith = (long, short) => long.endsWith(short) && !/[\w-]/.test(long.at(-short.length - 1) ?? "");
  const within = files.filter((file) => endsWith(path, file.name));
  if (within.length > 0) return within.sort((a, b) => b.name.length - a.name.length).slice(0, 1);
  return files.filter((file) => endsWith(file.name, path.replace(/^.*[\s(`]|^\.\//, "")));
}

function withName(query) {
  const name = plainPath(query.replace(/^`|(\(\))?`?$/g, ""));
  const mentioning = (text) => functions.filter((it) => namesOf(it).includes(text.toLowerCase()));
  // A report does not know its crates' names, so a path may start with a word that it lacks.
  const readings = [
    () => mentioning(name),
    () => mentioning(name.replace(/^[a-z_]\w*::(?=.)/, "")),
    () => filesAt(name).flatMap((file) => file.functions),
  ];
  const found = readings.reduce((found, read) => (found.length > 0 ? found : read()), []);
  const isFound = new Set(found.flatMap((it) => it.mutants));
  return everything.mutants.filter((mutant) => isFound.has(mutant));
}

function namesOf(it) {
  const { file, name } = it;
  return (it.names ??= [file.name, name, `${moduleOf(file.name)}::${plainPath(name)}`].join("\n").toLowerCase());
}

/** `my_crate::a::b` for `my-crate/src/a/b.rs` and for `my-crate/src/a/b/mod.rs`. */
function moduleOf(fileName) {
  const parts = fileName.replace(/(\/(mod|lib|main))?\.rs$/, "").split("/");
  return parts.filter((part) => part !== "src").join("::").replaceAll("-", "_");
}

/** `Version::from_str` for `<Version as FromStr>::from_str`, and `Stack::pop` for `Stack<T>::pop`. */
function plainPath(path) {
  const innermost = /(^|::)<([^<>]*?)(?: as [^<>]*)?>(?=::)|(?<=\w)<[^<>]*>/g;
  const simpler = path.replace(innermost, "$1$2");
  return simpler === path ? path : plainPath(simpler);
}
