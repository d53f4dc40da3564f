// All that a run holds reaches the page as text nodes and attribute values. No markup is ever parsed.

export const byId = (id) => document.getElementById(id);

// Attributes named "on…" are listeners, and those named "--…" are variables of the style.
// Absent attributes and children are left out.
export function make(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (name === "hue") made.style.setProperty("--hue", value);
    else if (name.startsWith("--")) made.style.setProperty(name, value);
    else if (isPresent(value)) made.setAttribute(name, value);
  }
  return fill(made, children);
}

export function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children.flat(Infinity)) if (isPresent(child)) parent.append(child);
  return parent;
}

export function table(headings, rows, attributes = {}) {
  const cells = headings.map((heading) => make("th", { scope: "col" }, heading));
  return make("table", attributes, make("thead", {}, make("tr", {}, cells)), make("tbody", {}, rows));
}

export function row(cells, attributes = {}) {
  return make(
    "tr",
    attributes,
    cells.map((cell) => make("td", {}, cell)),
  );
}

// A click with Ctrl or Shift is left to the browser, which opens the link in another tab.
export function isPlainClick(event) {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return false;
  event.preventDefault();
  return true;
}

// Scrolls one pane, and only if it has to, so that the rest of the page stays still.
export function reveal(element, pane) {
  const inner = element.getBoundingClientRect();
  const outer = pane.getBoundingClientRect();
  const room = pane.querySelector(".sticky")?.offsetHeight ?? 0;
  if (inner.top < outer.top + room || inner.bottom > outer.bottom) {
    pane.scrollTop += inner.top - outer.top - Math.max(outer.height / 3, room);
  }
}

// Tells whether any of the values differs from the last call's, so that a pane is redrawn only then.
export function changeDetector() {
  let last = [];
  return (...values) => {
    const differs = values.some((value, place) => value !== last[place]);
    last = values;
    return differs;
  };
}

function isPresent(value) {
  return value !== undefined && value !== null && value !== false && value !== "";
}
