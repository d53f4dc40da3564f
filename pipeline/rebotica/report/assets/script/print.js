// On paper, the page is what its tab shows: the chosen cases with their marks, the concept table, or patients' records.
import { showsPatients } from "./address.js";
import { printedConceptTable } from "./concept_table.js";
import { filtersInWords, shownTab, summaryOf } from "./controls.js";
import { settings } from "./data.js";
import { byId, fill, make, row, table } from "./dom.js";
import { highlight } from "./highlight.js";
import { remarksOn } from "./note_pane.js";
import { mentionTable } from "./parts.js";
import { chosenPatients, cohortInWords, openPatient } from "./patients/cohort.js";
import { patientsInWords } from "./patients/pane.js";
import { recordParts } from "./patients/record_page.js";
import { current } from "./results.js";
import { scoreParts } from "./scores.js";
import { number } from "./words.js";

// Past this, a browser takes minutes to lay the pages out.
const [MOST_CASES, MOST_PATIENTS] = [1000, 200];
const paper = byId("paper");
// What the pressed button asked for. The browser's own command prints the open record, or all the chosen cases.
let asked = null;

export function startPrinting() {
  addEventListener("beforeprint", layOut);
  addEventListener("afterprint", putAway);
  matchMedia("print").addEventListener("change", ({ matches }) => (matches ? layOut() : putAway()));
  for (const [id, extent] of Object.entries({ print: "all", "print-case": "open", "print-patient": "open" })) {
    byId(id).addEventListener("click", () => {
      asked = extent;
      print();
    });
  }
}

function layOut() {
  if (!paper.firstChild) fill(paper, showsPatients() ? patientParts() : caseParts());
}

function cutRemark(items, most, noun) {
  const words = `Only the first ${number(most)} of ${number(items.length)} ${noun} are printed.`;
  return items.length > most && make("p", { class: "remark" }, words);
}

function patientParts() {
  const chosen = asked === "all" ? chosenPatients() : [openPatient()].filter(Boolean);
  const cohort =
    chosen.length > 1 && make("p", {}, [settings.title, patientsInWords(), ...cohortInWords()].join(" · "));
  // A table's head is repeated on every page, so that no sheet goes without its patient.
  const pageOf = (record) =>
    table([make("h1", {}, `Patient ${record.id}`)], [row([recordParts(record)])], { class: "patient" });
  return [cohort, cutRemark(chosen, MOST_PATIENTS, "patients"), chosen.slice(0, MOST_PATIENTS).map(pageOf)];
}

function caseParts() {
  const { results, open } = current();
  const isOfAll = asked !== "open";
  const heading = [
    make("h1", {}, settings.title),
    make("p", {}, [isOfAll && summaryOf(results), ...filtersInWords()].filter(Boolean).join(" · ")),
  ];
  if (isOfAll && shownTab() === "concepts") return [heading, printedConceptTable()];
  if (isOfAll && shownTab() === "scores") return [heading, scoreParts()];
  const cases = isOfAll ? results.cases : [open].filter(Boolean);
  const articles = cases.slice(0, MOST_CASES).map((one) => article(one, results));
  return [heading, cutRemark(cases, MOST_CASES, "cases"), settings.gold && isOfAll && scoreParts(), articles];
}

function article(one, results) {
  const listed = results.isFiltered ? results.stopsIn(one).filter((stop) => stop.form) : one.mentions;
  const mentions = listed.length > 0 && mentionTable(listed);
  return make("article", {}, make("h2", {}, one.id), remarksOn(one), highlight(one, results).element, mentions);
}

function putAway() {
  asked = null;
  paper.replaceChildren();
}
