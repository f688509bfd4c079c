// Making elements. The project's text enters the page only as text nodes, so it is never read as markup.

const BATCH_SIZE = 150;

const byId = (id) => document.getElementById(id);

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

/** The style sheet draws the gutter, so that it is not copied with the code. */
function codeRow(selector, gutter, ...children) {
  const row = element(selector, element("code", ...children));
  row.dataset.gutter = gutter;
  return row;
}

/** Its content is drawn when it is first opened. */
function disclosure(summary, draw) {
  const details = element("details", element("summary", summary));
  details.addEventListener("toggle", () => details.append(draw()), { once: true });
  return details;
}

/** Text that one click selects, with a button that copies it. */
function copyable(selector, text, shown = element("code", text)) {
  async function copy() {
    getSelection().selectAllChildren(shown);
    try {
      await navigator.clipboard.writeText(text);
      control.textContent = "Copied";
    } catch {
      control.textContent = "Selected";
    }
    setTimeout(() => (control.textContent = "Copy"), 1500);
  }

  const control = Object.assign(button(".copy", copy, "Copy"), { ariaLabel: `Copy ${text}` });
  return element(`${selector}.copyable`, shown, control);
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

/** Draws on, in a container that `lazily` made, until `find` gives something. */
function drawUntil(container, find) {
  for (let more; !find() && (more = container.querySelector(":scope > .more")); ) more.click();
  return find();
}

function* mapped(items, draw) {
  for (const item of items) yield draw(item);
}
