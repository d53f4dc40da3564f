// Talking to the server. The page shows a change only once it is in the file.
import { go, redraw, view } from "../address.js";
import { absorb, run, settings } from "../data.js";
import { byId } from "../dom.js";
import { dismissWarning, notify, warn } from "../notices.js";
import { current } from "../results.js";
import { dropWaiting } from "../turns.js";

const UNREACHABLE = "The review's server does not answer. Start 'rebotica review' again, and reload the page.";
const STORAGE_KEY = `steps ${settings.token}`;
// What can be undone and redone. It outlasts a reload of the tab.
export const steps = JSON.parse(sessionStorage.getItem(STORAGE_KEY)) ?? { undo: [], redo: [] };

let saving = false;

export async function ask(action, request) {
  const headers = { "Content-Type": "application/json", "X-Rebotica-Token": settings.token };
  try {
    const response = await fetch(`/${action}`, { method: "POST", headers, body: JSON.stringify(request) });
    return await response.json();
  } catch {
    return { error: UNREACHABLE };
  }
}

// `editsByCase` maps each case, as the page showed it, to its edits. Returns whether they were saved.
export async function save(editsByCase, words) {
  const changes = Array.from(editsByCase, ([one, edits]) => ({ case: one.id, version: one.version, edits }));
  const place = here();
  const step = await write("save", { changes });
  if (!step) return false;
  steps.undo.push({ step, words, place });
  steps.redo.length = 0;
  remember(words);
  return true;
}

export const undo = () => travel(steps.undo, steps.redo, "Undone");
export const redo = () => travel(steps.redo, steps.undo, "Redone");

// Shows what another tab or program has done to a case. It holds up no key, since a save checks the version too.
export async function reread(one) {
  const { bundle } = await ask("reread", { case: one.id });
  const fresh = bundle?.cases[0];
  const isOvertaken = saving || run.byId.get(one.id) !== one;
  if (!fresh || isOvertaken || (fresh.version === one.version && fresh.problem === one.problem)) return;
  dropWaiting();
  absorb(bundle);
  redraw();
  notify("This case was changed elsewhere. It is shown as it now is.");
}

async function travel(from, to, verb) {
  if (!from.length) return notify(`Nothing can be ${verb.toLowerCase()}.`);
  const { step, words, place } = from.at(-1);
  const left = here();
  // A step whose files have changed since can never be taken back, and must not bar the earlier ones.
  const reverse = await write("undo", { step }, () => from.pop());
  if (!reverse) return;
  from.pop();
  to.push({ step: reverse, words, place: left });
  remember(`${verb}: ${words}`);
  go(place, place.case === left.case);
}

async function write(action, request, onConflict) {
  const place = here();
  showState("saving", "Saving…");
  saving = true;
  const { step, bundle, error } = await ask(action, request);
  saving = false;
  if (bundle) absorb(bundle);
  if (!error) return step;
  dropWaiting();
  showState("failed", "Not saved");
  warn(
    "Not saved.",
    bundle ? `${error} It is now shown as it is on disk. Make your change again if it still applies.` : error,
  );
  if (bundle) onConflict?.();
  go(place, true);
  return null;
}

function here() {
  const { open, stop } = current();
  return { case: open?.id ?? view.case, at: stop?.name ?? "" };
}

function remember(words) {
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify(steps));
  dismissWarning();
  showState("saved", "Saved");
  byId("last-step").textContent = words;
}

function showState(state, words) {
  byId("save-state").className = state;
  byId("save-state").textContent = words;
}

addEventListener("beforeunload", (event) => saving && event.preventDefault());
