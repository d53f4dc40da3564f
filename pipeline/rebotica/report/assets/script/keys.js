// Single keys, and the list of them that "?" shows.
import { byId, make } from "./dom.js";

const actions = new Map();
let perform = (action) => action();

// `keys` are as KeyboardEvent names them, with "Ctrl+" where that is held.
export function bind(keys, words, action) {
  for (const key of keys) actions.set(key, action);
  explain(keys, words);
}

export function explain(keys, words) {
  const shown = keys.map((key) => make("kbd", {}, key.replace(/\b([A-Z])$/, "Shift+$1")));
  byId("key-list").append(make("dt", {}, shown), make("dd", {}, words));
}

// Review runs each key's action after the saves that came before it.
export function performWith(performer) {
  perform = performer;
}

addEventListener("keydown", (event) => {
  if (event.target.closest?.("input, dialog") || event.altKey || event.defaultPrevented) return;
  // Caps Lock must not turn "next mention" into "next case".
  const letter = event.shiftKey ? event.key.toUpperCase() : event.key.toLowerCase();
  const key = event.key.length === 1 ? letter : event.key;
  const action = actions.get(event.ctrlKey || event.metaKey ? `Ctrl+${key}` : key);
  if (!action) return;
  event.preventDefault();
  perform(action, event);
});
