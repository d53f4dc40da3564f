// The address is the page's only state, so reloading, Back and a copied link all give the same view.

export const MENTION_FILTERS = ["type", "code", "status", "role", "error", "reviewed", "concept"];
export const FILTERS = ["search", ...MENTION_FILTERS];
export const UNFILTERED = Object.fromEntries(FILTERS.map((name) => [name, ""]));
const FIELDS = ["case", "at", ...FILTERS, "order", "tab", "pane"];
const listeners = [];

export const view = {};
export const onView = (listener) => listeners.push(listener);
export const redraw = () => listeners.forEach((listener) => listener());

export function addressOf(changes) {
  const next = { ...view, ...changes };
  return `#${new URLSearchParams(FIELDS.filter((field) => next[field]).map((field) => [field, next[field]]))}`;
}

// With `inPlace`, Back skips the view that is left.
export function go(changes, inPlace = false) {
  const address = addressOf(changes);
  const isNew = address !== addressOf({});
  Object.assign(view, changes);
  try {
    if (isNew) history[inPlace ? "replaceState" : "pushState"](null, "", address);
  } catch {
    // Safari refuses more than a hundred a minute. The view changes all the same.
  }
  redraw();
}

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const field of FIELDS) view[field] = given.get(field) ?? "";
}

readAddress();
history.scrollRestoration = "manual";
addEventListener("popstate", () => {
  readAddress();
  redraw();
});
