// Going from view to view. Each entry of the history keeps what was open and where the reader was.

/** The view as the reader asked for it, and what `resolve` made of it. */
let asked = PLAIN_VIEW;
let shown;

/** Typing goes on in one entry of the history. Any other change gets an entry of its own. */
function change(parts, { isTyping = false } = {}) {
  const continuesEntry = isTyping && history.state?.isTyping;
  if (!continuesEntry) savePlace();
  asked = { ...asked, line: "", ...parts };
  history[continuesEntry ? "replaceState" : "pushState"]({ isTyping }, "", addressOf(asked));
  toggled.clear();
  draw();
  goToStart();
}

/** Shows the same things in another way, without leaving them. */
function prefer(parts) {
  const place = currentPlace();
  asked = { ...asked, ...parts };
  history.replaceState(history.state, "", addressOf(asked));
  draw();
  goTo(place);
}

/** On loading, following a link, and going back or forward. */
function arrive() {
  const { place } = history.state ?? {};
  const preferences = preferencesOf(asked);
  asked = { ...PLAIN_VIEW, ...preferences, ...addressedParts(), ...(shown && history.state && preferences) };
  history.replaceState({ place }, "", addressOf(asked));
  toggled.clear();
  for (const key of place?.toggled ?? []) toggled.add(key);
  draw();
  if (place) goTo(place);
  else goToStart()?.focus({ preventScroll: true });
}

/** By an item, not in pixels, since the batches above it will not be drawn again. */
function currentPlace() {
  const focused = document.activeElement.closest("#listing article[data-key]");
  const item = focused && isInSight(focused) ? focused : itemInSight();
  const position = item ? { path: pathOf(item), top: boxOf(item).top, hasFocus: item === focused } : { path: [] };
  return { toggled: [...toggled], ...position };
}

function savePlace() {
  history.replaceState({ ...history.state, place: currentPlace() }, "");
}

function goTo({ path, top, hasFocus }) {
  const item = reveal(path);
  if (item) keepAt(item, top);
  if (hasFocus) item?.focus({ preventScroll: true });
  drawNearby(item);
}

/** Goes to the item that the view points at, and returns it, or else to the top of the list. */
function goToStart() {
  const path = TABS[shown.tab].start?.(shown.items[shown.tab], shown);
  const item = reveal(path ?? []);
  const main = document.querySelector("main");
  if (boxOf(main).top < topEdge()) keepAt(main, topEdge());
  drawNearby(main);
  if (item) bringIntoSight(item);
  return item;
}

/** Leaves room for the heading of its section, and for some of what comes before it. */
function bringIntoSight(item) {
  const { top, bottom, height } = boxOf(item);
  const edge = topEdge() + 48;
  if (top < edge || bottom > innerHeight) keepAt(item, edge + Math.max(0, innerHeight - edge - height) / 3);
  drawNearby(item);
}

let saving;
function savePlaceSoon() {
  clearTimeout(saving);
  saving = setTimeout(savePlace, 200);
}

addEventListener("click", () => (savePlace(), savePlaceSoon()), { capture: true });
addEventListener("scroll", () => (drawNearby(), savePlaceSoon()), { capture: true, passive: true });
addEventListener("resize", () => drawNearby());
addEventListener("popstate", arrive);
history.scrollRestoration = "manual";
