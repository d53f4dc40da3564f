// Single keys, and the list of them that "?" shows.
import { byId, make } from "./dom.js";
import { inTurn } from "./turns.js";

const actions = new Map();

// `keys` are as KeyboardEvent names them, with "Ctrl+" where that is held.
// A key that is held down acts again only if it `repeats`.
export function bind(keys, words, action, { repeats = true, perform = inTurn } = {}) {
  for (const key of keys) actions.set(key, { action, repeats, perform });
  explain(keys, words);
}

export function explain(keys, words) {
  const shown = keys.map((key) => make("kbd", {}, key.replace(/\b([A-Z])$/, "Shift+$1")));
  byId("key-list").append(make("dt", {}, shown), make("dd", {}, words));
}

addEventListener("keydown", (event) => {
  // Letters typed in a menu choose among its options.
  const isTyped = event.target.closest?.(event.key === "Escape" ? "input, dialog" : "input, dialog, select");
  if (isTyped || event.altKey || event.defaultPrevented) return;
  // Caps Lock must not turn "next mention" into "next case".
  const letter = event.shiftKey ? event.key.toUpperCase() : event.key.toLowerCase();
  const key = event.key.length === 1 ? letter : event.key;
  const bound = actions.get(event.ctrlKey || event.metaKey ? `Ctrl+${key}` : key);
  if (!bound) return;
  event.preventDefault();
  if (bound.repeats || !event.repeat) bound.perform(bound.action);
});
