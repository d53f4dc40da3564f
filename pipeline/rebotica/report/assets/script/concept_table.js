// Every concept among the chosen mentions, the most widespread first.
import { view } from "./address.js";
import { byId, changeDetector, fill, make, row, table } from "./dom.js";
import { filterBy } from "./moves.js";
import { codeButton } from "./parts.js";
import { resultsOfAnyConcept } from "./results.js";
import { queued } from "./turns.js";
import { conceptName, count, number } from "./words.js";

const ROWS_AT_ONCE = 1000;
const needsDrawing = changeDetector();
let rowLimit = ROWS_AT_ONCE;

export function drawConceptTable({ results }) {
  if (!needsDrawing(results, rowLimit)) return;
  const tallies = talliesOf(resultsOfAnyConcept());
  const pane = byId("concepts");
  const hadFocus = pane.contains(document.activeElement);
  const showMore = () => {
    rowLimit += ROWS_AT_ONCE;
    drawConceptTable({ results });
  };
  const rest = tallies.length - rowLimit;
  fill(pane, [
    make("p", { class: "quiet" }, count(tallies.length, "concept"), results.isFiltered && " under these filters"),
    tallies.length > 0 &&
      table(["Concept", "Cases", "Mentions"], tallies.slice(0, rowLimit).map(rowOf), { class: "figures" }),
    rest > 0 &&
      make("button", { type: "button", class: "more", onclick: showMore }, `Show more of the other ${number(rest)}`),
  ]);
  // Tab stops once in the table, and the arrow keys move within it.
  const entry = pane.querySelector("[aria-pressed=true]") ?? pane.querySelector(".link");
  entry?.setAttribute("tabindex", 0);
  if (hadFocus) entry?.focus({ preventScroll: true });
}

export function printedConceptTable() {
  const cellsOf = ({ concept, cases, mentions }) => [
    conceptName(concept),
    concept.code,
    number(cases),
    number(mentions),
  ];
  const rows = talliesOf(resultsOfAnyConcept()).map((tally) => row(cellsOf(tally)));
  return table(["Concept", "Code", "Cases", "Mentions"], rows, { class: "figures" });
}

function talliesOf(results) {
  const tallies = new Map();
  for (const [one, stops] of results.byCase) {
    for (const stop of stops) {
      const concept = stop.form?.concept;
      if (!concept) continue;
      if (!tallies.has(concept)) tallies.set(concept, { concept, cases: 0, mentions: 0, lastCase: null });
      const tally = tallies.get(concept);
      tally.mentions += 1;
      tally.cases += tally.lastCase !== one;
      tally.lastCase = one;
    }
  }
  return [...tallies.values()].sort((one, other) => other.cases - one.cases || other.mentions - one.mentions);
}

function rowOf({ concept, cases, mentions }) {
  const isChosen = view.concept === concept.code;
  const onclick = queued(() => filterBy({ concept: isChosen ? "" : concept.code, pane: "" }));
  const attributes = { type: "button", class: "link", tabindex: -1, "aria-pressed": String(isChosen), onclick };
  const names = [
    make("button", attributes, conceptName(concept)),
    make("br"),
    codeButton(concept.code, { tabindex: -1 }),
  ];
  return row([names, number(cases), number(mentions)], { class: isChosen && "selected" });
}

byId("concepts").addEventListener("keydown", (event) => {
  const sibling = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
  const next = sibling && event.target.closest("tr")?.[sibling];
  if (!next) return;
  event.preventDefault();
  next.querySelector(".link").focus();
});
