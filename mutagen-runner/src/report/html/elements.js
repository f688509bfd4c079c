// Making elements. The project's text enters the page only as text nodes, so it is never read as markup.

const BATCH_SIZE = 150;

/** `element("p.note.quiet", "some ", child)`. A child that is false or absent is left out. */
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length > 0) node.className = classes.join(" ");
  node.append(...children.filter(Boolean));
  return node;
}

function button(selector, onclick, ...children) {
  return Object.assign(element(`button${selector}`, ...children), { onclick });
}

/** A sentence in which code stands between backticks. */
function prose(selector, text) {
  const parts = text.split("`");
  if (parts.length % 2 === 0) return element(selector, text);
  return element(selector, ...parts.map((part, at) => (at % 2 === 1 ? element("code", part) : part)));
}

function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Draws one batch from an iterator of elements, and the next whenever the reader nears the end. This keeps the page
 * quick however large the report is.
 */
function lazily(elements) {
  const more = button(".more", drawBatch, "Show more");
  const container = element("div", more);
  const observer = new IntersectionObserver((entries) => entries.at(-1).isIntersecting && drawBatch(), {
    rootMargin: "600px",
  });

  function drawBatch() {
    observer.disconnect();
    for (let drawn = 0; drawn < BATCH_SIZE; drawn++) {
      const { value, done } = elements.next();
      if (done) return more.remove();
      more.before(value);
    }
    observer.observe(more);
  }

  drawBatch();
  return container;
}

function* mapped(items, draw) {
  for (const item of items) yield draw(item);
}
