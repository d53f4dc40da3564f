// The open case: its text, and a table of its mentions.
import { quotedSpan, view } from "./address.js";
import { byId, changeDetector, fill, make, reveal } from "./dom.js";
import { highlight } from "./highlight.js";
import { nextCase, select, stepCase, stepMention } from "./moves.js";
import { mentionTable } from "./parts.js";
import { linkTo } from "./patients/sources.js";
import { current } from "./results.js";
import { overlap } from "./text.js";
import { inTurn, queued } from "./turns.js";
import { count, day, number } from "./words.js";

const MOST_ROWS = 1000;
const pane = byId("note");
const [needsDrawing, isOtherCase, isOtherStop] = [changeDetector(), changeDetector(), changeDetector()];
const stopsOfPieces = new WeakMap();
let shown = { marks: new Map(), helpers: new Map() };
let rows = new Map();
let lit = [];

export function drawNote({ results, open, stop }) {
  const hadFocus = byId("case").contains(document.activeElement);
  const isRedrawn = needsDrawing(open, results, quotedSpan() && view.at);
  if (isRedrawn) {
    drawHeading(open, results);
    fill(byId("case"), open ? caseParts(open, results) : [make("p", { class: "empty" }, whyNoCase())]);
  }
  if (isOtherCase(open?.id)) pane.scrollTop = 0;
  const mark = light(stop) ?? byId("case").querySelector(".quote");
  const hasMoved = isOtherStop(open?.id, stop?.name ?? view.at, view.pane, view.tab);
  if (mark && hasMoved) reveal(mark, pane);
  // The focus follows the selection, unless a control has it. Moving it would drop any words that are selected.
  if (selectedSpan()) return;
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
  shown = highlight(open, results, quotedSpan());
  for (const [stop, pieces] of shown.marks) {
    for (const piece of pieces) stopsOfPieces.set(piece, stop);
    pieces[0]?.setAttribute("tabindex", 0);
  }
  const listed = results.isFiltered ? results.stopsIn(open).filter((stop) => stop.form) : open.mentions;
  const table = mentionTable(listed.slice(0, MOST_ROWS), (mention) => ({ onclick: queued(() => select(mention)) }));
  rows = new Map(Array.from(table.tBodies[0].rows, (row, place) => [listed[place], row]));
  const heading = results.isFiltered ? "Chosen mentions in this case" : "Mentions in this case";
  const cut = listed.length > MOST_ROWS ? ` (the first ${number(MOST_ROWS)} of ${number(listed.length)})` : "";
  const below = [make("h3", {}, heading + cut), make("div", { class: "wide", tabindex: -1 }, table)];
  return [remarksOn(open), carriedCells(open), shown.element, listed.length > 0 && below];
}

// Whose note it is, and what else its table said of it.
function carriedCells({ columns = {}, patient, date, time }) {
  const record = { tab: "patients", patient, search: "", pane: "" };
  const others = Object.entries(columns).filter(([, cell]) => cell && cell !== patient && cell !== date);
  const parts = [
    patient && (date ? linkTo(record, {}, `Patient ${patient}`) : `Patient ${patient}`),
    date && `${day(date)} ${time ?? ""}`,
    ...others.map((pair) => pair.join(": ")),
  ].filter(Boolean);
  const joined = parts.map((part, place) => [place > 0 && " · ", part]);
  return parts.length > 0 && make("p", { class: "quiet carried" }, joined);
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
    if (stop) return stop === current().stop || inTurn(() => select(stop));
  }
}

// A browser starts no selection of words on an element that takes the focus, so marks take none during a press.
function press({ target }) {
  const marks = [];
  for (let mark = target.closest("mark"); mark; mark = mark.parentElement.closest("mark")) marks.push(mark);
  const focusable = marks.filter((mark) => mark.hasAttribute("tabindex"));
  for (const mark of focusable) mark.removeAttribute("tabindex");
  const release = () => {
    for (const mark of focusable) mark.setAttribute("tabindex", 0);
    // Words that touch the selected mention are meant to resize it, wherever the drag began.
    const [span, { stop }] = [selectedSpan(), current()];
    if (span && !(stop && overlap(span, stop))) selectUnder({ target });
    else if (!span) focusable[0]?.focus({ preventScroll: true });
  };
  addEventListener("mouseup", release, { once: true });
}

pane.addEventListener("mousedown", press);
pane.addEventListener("focusin", selectUnder);
pane.addEventListener("click", (event) => selectedSpan() || selectUnder(event));
pane.addEventListener("keydown", (event) => {
  // Tab alone could not get there: it selects each mention on its way.
  if (event.key === "Enter" && event.target.matches("mark")) byId("mention").focus();
  const direction = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
  if (!direction || event.altKey || event.shiftKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  inTurn(() => stepMention(direction));
});
byId("previous-case").addEventListener(
  "click",
  queued(() => stepCase(-1)),
);
byId("next-case").addEventListener(
  "click",
  queued(() => stepCase(1)),
);
