// The list of chosen cases. It is paged, and turns to the page that has the open case.
import { addressOf, view } from "./address.js";
import { settings } from "./data.js";
import { byId, changeDetector, fill, isPlainClick, make, reveal } from "./dom.js";
import { openCase, stepCase } from "./moves.js";
import { focusNote } from "./note_pane.js";
import { current } from "./results.js";
import { inTurn } from "./turns.js";
import { count, number } from "./words.js";

const PAGE = 100;
const [BEFORE, AFTER, LONGEST_MATCH] = [18, 70, 80];
const needsDrawing = changeDetector();
let first = 0;

export function drawCaseList({ results, open }) {
  if (!needsDrawing(results, open, view.pane)) return;
  const place = Math.max(results.cases.indexOf(open), 0);
  showPage(place - (place % PAGE));
}

function showPage(from) {
  const { results, open } = current();
  const list = byId("case-list");
  const hadFocus = list.contains(document.activeElement);
  const cases = results.cases.slice(from, from + PAGE);
  first = from;
  fill(
    list,
    cases.map((one) => item(one, results, one === open)),
  );
  // Tab stops once in the list, and the arrow keys move within it.
  const entry = list.querySelector("[aria-current]") ?? list.querySelector("a");
  entry?.setAttribute("tabindex", 0);
  if (entry) reveal(entry, list);
  if (hadFocus) entry?.focus({ preventScroll: true });
  byId("pager").hidden = results.cases.length <= PAGE;
  byId("page-place").textContent =
    `${number(from + 1)}–${number(from + cases.length)} of ${number(results.cases.length)}`;
  byId("previous-page").setAttribute("aria-disabled", from === 0);
  byId("next-page").setAttribute("aria-disabled", from + PAGE >= results.cases.length);
}

function item(one, results, isOpen) {
  const open = () => {
    openCase(one);
    focusNote();
  };
  const onclick = (event) => isPlainClick(event) && inTurn(open);
  const link = {
    href: addressOf({ case: one.id, at: "", pane: "" }),
    tabindex: -1,
    "aria-current": isOpen && "true",
    onclick,
  };
  const heading = make(
    "span",
    { class: "heading" },
    make("strong", {}, one.id),
    make("small", {}, tally(one, results)),
  );
  return make(
    "li",
    {},
    make("a", link, heading, make("span", { class: "excerpt", lang: "es" }, excerpt(one, results))),
  );
}

function tally(one, results) {
  if (settings.token) {
    const reviewed = one.mentions.filter((mention) => mention.reviewed).length;
    return one.finished ? "✓ finished" : `${reviewed}/${one.mentions.length}`;
  }
  if (settings.gold && !results.isFiltered) {
    return one.unscored ? "no gold" : count(one.mentions.filter((mention) => mention.error).length, "error");
  }
  return number(results.stopsIn(one).length);
}

function excerpt(one, results) {
  const stop = (results.isFiltered || view.order) && results.firstIn(one);
  if (!stop) return one.text.slice(0, BEFORE + AFTER);
  const before = one.text.slice(stop.start - BEFORE, stop.start);
  const match = make("em", {}, one.text.slice(stop.start, Math.min(stop.end, stop.start + LONGEST_MATCH)));
  return [stop.start > BEFORE && "…", before, match, one.text.slice(stop.end, stop.end + AFTER)];
}

function turn(direction) {
  const from = first + direction * PAGE;
  if (from >= 0 && from < current().results.cases.length) showPage(from);
}

byId("previous-page").addEventListener("click", () => turn(-1));
byId("next-page").addEventListener("click", () => turn(1));
byId("case-list").addEventListener("keydown", (event) => {
  const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!direction) return;
  event.preventDefault();
  const sibling = event.target.parentElement[direction > 0 ? "nextElementSibling" : "previousElementSibling"];
  if (sibling) sibling.firstChild.focus();
  else inTurn(() => stepCase(direction));
});
