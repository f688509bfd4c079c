// Long lists and folded parts. Only what is near the window is drawn, so a report of any size stays quick.

/** In pixels: about how tall a batch of items is, and how far beyond the window batches are drawn. */
const BATCH_HEIGHT = 1200;
const DRAWN_MARGIN = 600;

/** The keys of the parts that the reader has opened or closed. */
const toggled = new Set();

const boxOf = (node) => node.getBoundingClientRect();

/**
 * A list whose batches are empty boxes until `drawNearby` or `reveal` draws them. `height` is a guess at an item's, and
 * `keyOf` tells an item from the others of its list.
 */
function lazily(items, { height, draw, keyOf }) {
  const size = Math.ceil(BATCH_HEIGHT / height);
  const list = element("div.list");
  const keyed = (item) => {
    const node = draw(item);
    if (keyOf) node.dataset.key = keyOf(item);
    return node;
  };
  for (let start = 0; start < items.length; start += size) {
    const batch = list.appendChild(element("div.undrawn"));
    batch.style.height = `${Math.min(size, items.length - start) * height}px`;
    batch.draw = () => {
      batch.className = batch.style.height = "";
      batch.append(...items.slice(start, start + size).map(keyed));
    };
  }
  list.find = (key) => {
    const at = keyOf ? items.findIndex((item) => keyOf(item) === key) : -1;
    const batch = list.children[Math.floor(at / size)];
    if (batch?.matches(".undrawn")) batch.draw();
    return batch?.children[at % size];
  };
  return list;
}

/** The keys of the items that a node is in, the outermost first. */
function pathOf(node) {
  const item = node.closest("[data-key]");
  return item ? [...pathOf(item.parentElement), item.dataset.key] : [];
}

/** Draws and returns the item at the end of a path, or as far along it as there is one. */
function reveal([key, ...rest], within = byId("listing")) {
  const item = within.querySelector(".list")?.find(key);
  return item && (reveal(rest, item) ?? item);
}

function drawNearby(anchor) {
  const isNear = (batch) => {
    const { top, bottom, height } = boxOf(batch);
    return height > 0 && bottom > -DRAWN_MARGIN && top < innerHeight + DRAWN_MARGIN;
  };
  for (let batch; (batch = Array.from(document.querySelectorAll(".undrawn")).find(isNear)); ) {
    // The table of scores scrolls by itself.
    if (batch.closest("nav")) batch.draw();
    else drawBatch(batch, (anchor ??= itemInSight()));
  }
}

/** The anchor does not move, though a batch above it turns out to be of another height. */
function drawBatch(batch, anchor) {
  const top = anchor && boxOf(anchor).top;
  batch.draw();
  if (anchor) keepAt(anchor, top);
}

function keepAt(node, top) {
  const distance = boxOf(node).top - top;
  if (Math.abs(distance) >= 1) scrollBy(0, distance);
}

/** Where the window's free part begins, under the header that stays at its top. */
const topEdge = () => boxOf(document.querySelector("header")).bottom;

function isInSight(node) {
  const { top, bottom } = boxOf(node);
  return bottom > topEdge() && top < innerHeight;
}

/** A card if there is one, since a line may be folded away when the listing is drawn again. */
function itemInSight() {
  const items = Array.from(document.querySelectorAll("#listing [data-key]")).filter(isInSight);
  const innermost = items.filter((item) => !items.some((other) => other !== item && item.contains(other)));
  return innermost.find((item) => item.matches("article")) ?? innermost[0];
}

/** A part that opens and closes. Its content is drawn only while it is open. */
function disclosure(key, summary, draw, { startsOpen = false } = {}) {
  const handle = element("summary", summary);
  const details = element(startsOpen ? "details.section" : "details", handle);

  function update() {
    details.open = startsOpen !== toggled.has(key);
    if (details.open) details.append(draw());
    else handle.nextSibling?.remove();
  }

  handle.onclick = (event) => {
    event.preventDefault();
    const top = Math.max(boxOf(handle).top, topEdge());
    if (!toggled.delete(key)) toggled.add(key);
    update();
    keepAt(handle, top);
    drawNearby(handle);
  };
  update();
  return details;
}
