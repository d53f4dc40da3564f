// Messages. They take no room from the panes, so nothing moves when one appears.
import { byId, fill, make } from "./dom.js";

const SECONDS_SHOWN = 4;
let timer;

export function notify(words) {
  byId("notice").textContent = words;
  clearTimeout(timer);
  timer = setTimeout(() => byId("notice").replaceChildren(), SECONDS_SHOWN * 1000);
}

// It stays until it is dismissed.
export function warn(heading, words) {
  const dismiss = make("button", { type: "button", onclick: dismissWarning }, "Dismiss");
  fill(byId("warning"), [make("p", {}, make("strong", {}, heading), " ", words), dismiss]);
}

export function dismissWarning() {
  byId("warning").replaceChildren();
}
