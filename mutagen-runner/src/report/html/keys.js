// The keys. Each acts on what is in sight, wherever the focus was left.

const STOPS = "#listing :is(article:not(.example), .undrawn)";

/** Moves on from the card that has the focus, if that is in sight, or else starts at the first that is. */
function step(direction) {
  drawNearby();
  const stops = () => Array.from(document.querySelectorAll(STOPS));
  const focused = document.activeElement.closest(STOPS);
  const inSight = stops().filter(isInSight);
  const from = inSight.includes(focused) ? focused : null;

  function next() {
    const all = stops();
    if (from) return all[all.indexOf(from) + direction];
    if (inSight.length > 0) return inSight.find((card) => boxOf(card).top >= topEdge()) ?? inSight.at(-1);
    const isBelow = (stop) => boxOf(stop).top >= topEdge();
    return direction > 0 ? all.find(isBelow) : all.findLast((stop) => !isBelow(stop));
  }

  let card;
  while ((card = next())?.matches(".undrawn")) drawBatch(card, itemInSight());
  if (!card) return;
  card.focus({ preventScroll: true });
  bringIntoSight(card);
}

/** Undoes one thing: a part that is open in sight, or else the search, or else the choice of file or function. */
function escape() {
  const box = byId("search");
  const open = Array.from(document.querySelectorAll("#listing details[open]:not(.section)")).filter(isInSight);
  const part = open.findLast((it) => it.closest("article")?.contains(document.activeElement)) ?? open.at(-1);
  if (document.activeElement === box && !box.value) box.blur();
  else if (document.activeElement !== box && part) part.firstChild.click();
  else if (asked.search) change({ search: "" });
  else if (asked.file) change({ file: "", function: "" });
}

function startSearch() {
  byId("search").focus({ preventScroll: true });
  byId("search").select();
}

const KEYS = { j: () => step(1), k: () => step(-1), "/": startSearch, Escape: escape };
const KEYS_WHILE_TYPING = { Enter: () => step(1), Escape: escape };

addEventListener("keydown", (event) => {
  const keys = event.target === byId("search") ? KEYS_WHILE_TYPING : KEYS;
  const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
  if (isShortcut || event.isComposing || !Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  keys[event.key]();
});
