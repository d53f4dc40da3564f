// The open case: its text, and a table of its mentions.
import { view } from "./address.js";
import { byId, changeDetector, fill, make, reveal } from "./dom.js";
import { highlight } from "./highlight.js";
import { nextCase, select, stepCase, stepMention } from "./moves.js";
import { mentionTable } from "./parts.js";
import { current } from "./results.js";
import { count, number } from "./words.js";

const MOST_ROWS = 1000;
const pane = byId("note");
const [needsDrawing, isOtherCase, isOtherStop] = [changeDetector(), changeDetector(), changeDetector()];
const stopsOfPieces = new WeakMap();
let shown = { marks: new Map(), helpers: new Map() };
let rows = new Map();
let lit = [];

export function drawNote({ results, open, stop }) {
  const hadFocus = byId("case").contains(document.activeElement);
  const isRedrawn = needsDrawing(open, results);
  if (isRedrawn) {
    drawHeading(open, results);
    fill(byId("case"), open ? caseParts(open, results) : [make("p", { class: "empty" }, whyNoCase())]);
  }
  if (isOtherCase(open?.id)) pane.scrollTop = 0;
  const mark = light(stop);
  const hasMoved = isOtherStop(open?.id, stop?.name, view.pane);
  if (mark && hasMoved) reveal(mark, pane);
  // The focus follows the selection, unless a control has it.
  if (hadFocus || (hasMoved && mark && document.activeElement === document.body)) {
    (mark ?? pane).focus({ preventScroll: true });
  }
}

export function focusNote() {
  (shown.marks.get(current().stop)?.[0] ?? pane).focus({ preventScroll: true });
}

// The offsets of the words that are selected in the note, as with a mouse.
export function selectedSpan() {
  const selection = getSelection();
  const { open } = current();
  if (!open || selection.isCollapsed || !selection.getRangeAt(0).intersectsNode(shown.element)) return null;
  const range = selection.getRangeAt(0);
  const offsetOf = (node, offset, otherwise) => {
    if (!shown.element.contains(node)) return otherwise;
    const before = new Range();
    before.setStart(shown.element, 0);
    before.setEnd(node, offset);
    return open.text.pointAt(before.toString().length);
  };
  const start = offsetOf(range.startContainer, range.startOffset, 0);
  const words = open.text.slice(start, offsetOf(range.endContainer, range.endOffset, open.text.length));
  const first = start + words.length - words.trimStart().length;
  return words.trim() ? { start: first, end: first + [...words.trim()].length } : null;
}

export function remarksOn(one) {
  const remarks = [
    one.problem && `Its files can no longer be read. ${one.problem}`,
    one.lacking && "The run lacks this gold case, so it is scored as empty.",
    one.unscored && "Gold does not cover this case, so it is not scored.",
    one.unplaced && `Not shown: ${count(one.unplaced, "mention")} whose offsets do not fit the text.`,
  ];
  return remarks.filter(Boolean).map((remark) => make("p", { class: "remark" }, remark));
}

function drawHeading(open, results) {
  const place = results.cases.indexOf(open);
  byId("case-name").textContent = open?.id ?? "No case";
  byId("case-place").textContent = place < 0 ? "" : `${number(place + 1)} of ${number(results.cases.length)}`;
  byId("previous-case").setAttribute("aria-disabled", !nextCase(-1));
  byId("next-case").setAttribute("aria-disabled", !nextCase(1));
}

function whyNoCase() {
  return view.case ? "The address names a case that this run does not have." : "No case meets these filters.";
}

function caseParts(open, results) {
  shown = highlight(open, results);
  for (const [stop, pieces] of shown.marks) {
    for (const piece of pieces) stopsOfPieces.set(piece, stop);
    pieces[0]?.setAttribute("tabindex", 0);
  }
  const listed = results.isFiltered ? results.stopsIn(open).filter((stop) => stop.form) : open.mentions;
  const table = mentionTable(listed.slice(0, MOST_ROWS), (mention) => ({ onclick: () => select(mention) }));
  rows = new Map(Array.from(table.tBodies[0].rows, (row, place) => [listed[place], row]));
  const heading = results.isFiltered ? "Chosen mentions in this case" : "Mentions in this case";
  const cut = listed.length > MOST_ROWS ? ` (the first ${number(MOST_ROWS)} of ${number(listed.length)})` : "";
  const below = [make("h3", {}, heading + cut), make("div", { class: "wide", tabindex: -1 }, table)];
  return [remarksOn(open), shown.element, listed.length > 0 && below];
}

function light(stop) {
  for (const element of lit) element.classList.remove("selected");
  const pieces = shown.marks.get(stop) ?? [];
  lit = [...pieces, ...(shown.helpers.get(stop) ?? []), rows.get(stop)].filter(Boolean);
  for (const element of lit) element.classList.add("selected");
  return pieces[0];
}

function selectUnder({ target }) {
  for (let piece = target; piece && piece !== pane; piece = piece.parentElement) {
    const stop = stopsOfPieces.get(piece);
    if (stop) return stop === current().stop || select(stop);
  }
}

pane.addEventListener("focusin", selectUnder);
pane.addEventListener("click", selectUnder);
pane.addEventListener("keydown", (event) => {
  // Tab alone could not get there: it selects each mention on its way.
  if (event.key === "Enter" && event.target.matches("mark")) byId("mention").focus();
  const direction = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
  if (!direction || event.altKey || event.shiftKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  stepMention(direction);
});
byId("previous-case").addEventListener("click", () => stepCase(-1));
byId("next-case").addEventListener("click", () => stepCase(1));
