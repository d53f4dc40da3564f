// On paper: every chosen case with its marks, and a table of its chosen mentions.
import { filtersInWords, summaryOf } from "./controls.js";
import { settings } from "./data.js";
import { byId, fill, make } from "./dom.js";
import { highlight } from "./highlight.js";
import { remarksOn } from "./note_pane.js";
import { mentionTable } from "./parts.js";
import { current } from "./results.js";
import { scoreParts } from "./scores.js";
import { number } from "./words.js";

// Past this, a browser takes minutes to lay the pages out.
const MOST_CASES = 1000;
const paper = byId("paper");
let onlyCase = null;

export function startPrinting() {
  addEventListener("beforeprint", layOut);
  addEventListener("afterprint", putAway);
  matchMedia("print").addEventListener("change", ({ matches }) => (matches ? layOut() : putAway()));
  byId("print").addEventListener("click", () => printCases(null));
  byId("print-case").addEventListener("click", () => current().open && printCases(current().open));
}

function printCases(one) {
  onlyCase = one;
  print();
}

function layOut() {
  if (paper.firstChild) return;
  const { results } = current();
  const cases = onlyCase ? [onlyCase] : results.cases;
  const cut = `Only the first ${number(MOST_CASES)} of ${number(cases.length)} cases are printed.`;
  fill(paper, [
    make("h1", {}, settings.title),
    make("p", {}, [!onlyCase && summaryOf(results), ...filtersInWords()].filter(Boolean).join(" · ")),
    cases.length > MOST_CASES && make("p", { class: "remark" }, cut),
    settings.gold && !onlyCase && scoreParts(),
    cases.slice(0, MOST_CASES).map((one) => article(one, results)),
  ]);
}

function article(one, results) {
  const listed = results.isFiltered ? results.stopsIn(one).filter((stop) => stop.form) : one.mentions;
  const table = listed.length > 0 && mentionTable(listed);
  return make("article", {}, make("h2", {}, one.id), remarksOn(one), highlight(one, results).element, table);
}

function putAway() {
  onlyCase = null;
  paper.replaceChildren();
}
