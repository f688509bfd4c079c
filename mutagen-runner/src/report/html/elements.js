// Making elements. The project's text enters the page only as text nodes, so it is never read as markup.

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

/** `target` is an id, or the parts of a view. */
function link(target, ...children) {
  const href = addressOf(typeof target === "string" ? { search: target } : target);
  return Object.assign(element("a", ...children), { href });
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
