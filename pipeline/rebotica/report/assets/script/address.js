// The address is the page's only state, so reloading, Back and a copied link all give the same view.
import { hasPatients, settings } from "./data.js";

export const MENTION_FILTERS = ["type", "code", "status", "role", "error", "reviewed", "concept"];
export const FILTERS = ["search", ...MENTION_FILTERS];
export const UNFILTERED = Object.fromEntries(FILTERS.map((name) => [name, ""]));
const FIELDS = ["case", "at", ...FILTERS, "order", "tab", "pane", "patient", "cohort"];
const listeners = [];

export const view = {};
export const onView = (listener) => listeners.push(listener);
export const redraw = () => listeners.forEach((listener) => listener());

// A report opens on its patients, unless the address is about mentions.
export function showsPatients() {
  const isAboutMentions = ["case", "order", ...MENTION_FILTERS].some((field) => view[field]);
  return hasPatients && (view.tab ? view.tab === "patients" : !settings.token && !isAboutMentions);
}

// Words that are no mention have such a name in `at`.
export const quoteName = ({ start, end }) => `~${start}-${end}`;

export function quotedSpan() {
  const [, start, end] = /^~(\d+)-(\d+)$/.exec(view.at) ?? [];
  return start ? { start: Number(start), end: Number(end) } : null;
}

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
