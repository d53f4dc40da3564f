// The patients' side of the page: the list of those who are chosen, and the open record.
import { go, view } from "../address.js";
import { notesOf, records, run } from "../data.js";
import { byId, changeDetector, fill, make, reveal } from "../dom.js";
import { queued } from "../turns.js";
import { count, day, number } from "../words.js";
import { chosenPatients, matchesIn, openPatient } from "./cohort.js";
import { drawCohortBar } from "./cohort_bar.js";
import { recordParts } from "./record_page.js";
import { linkTo } from "./sources.js";

const LISTED_AT_ONCE = 200;
const [listNeedsDrawing, recordNeedsDrawing, isOtherPatient] = [changeDetector(), changeDetector(), changeDetector()];
const placeOf = (record) => ({ tab: "patients", patient: record.id, pane: "" });
let listed = LISTED_AT_ONCE;

export function drawPatients() {
  const [chosen, open] = [chosenPatients(), openPatient()];
  const place = chosen.indexOf(open);
  drawCohortBar();
  byId("count").textContent = patientsInWords();
  byId("patient-name").textContent = open ? `Patient ${open.id}` : "No patient";
  byId("patient-place").textContent = place < 0 ? "" : `${number(place + 1)} of ${number(chosen.length)}`;
  byId("previous-patient").setAttribute("aria-disabled", !nextPatient(-1));
  byId("next-patient").setAttribute("aria-disabled", !nextPatient(1));
  listed = Math.max(listed, place + 1);
  if (listNeedsDrawing(chosen, open, listed, view.pane)) drawList(chosen, open);
  if (recordNeedsDrawing(open, run.revision, view.patient)) {
    const why = view.patient ? "The address names a patient that this run does not have." : "No patient meets this.";
    fill(byId("record"), [open ? recordParts(open) : make("p", { class: "empty" }, why)]);
  }
  if (isOtherPatient(open?.id)) byId("patient").scrollTop = 0;
}

export function patientsInWords() {
  const [chosen, all] = [chosenPatients().length, count(records().size, "patient")];
  return view.cohort || view.search ? `${number(chosen)} of ${all}` : all;
}

function drawList(chosen, open) {
  const list = byId("patient-list");
  const hadFocus = list.contains(document.activeElement);
  const showMore = () => {
    listed += LISTED_AT_ONCE;
    drawPatients();
  };
  const more = chosen.length > listed && make("button", { type: "button", onclick: showMore }, "Show more");
  const unplaced = run.cases.filter((one) => !(one.patient && one.date)).length;
  const remark = unplaced > 0 && `In no record, for lack of a patient or a date: ${count(unplaced, "note")}.`;
  const foot = (more || remark) && make("li", { class: "rest" }, more, make("small", {}, remark));
  fill(list, [chosen.slice(0, listed).map((record) => item(record, record === open)), foot]);
  const entry = list.querySelector("[aria-current]");
  if (entry) reveal(entry, list);
  if (hadFocus) entry?.focus({ preventScroll: true });
}

function item(record, isOpen) {
  const current = record.medications.filter((drug) => drug.state === "current");
  const alert = current.some((drug) => drug.alert) && make("span", { class: "chip state alert" }, "alert");
  const heading = [make("strong", {}, record.id, " ", alert), make("small", {}, day(record.date))];
  const summary = `${count(current.length, "drug")} · ${count(notesOf(record.id).length, "note")}`;
  const content = [
    make("span", { class: "heading" }, heading),
    make("span", { class: "excerpt" }, matchesIn(record).join(", ") || summary),
  ];
  return make("li", {}, linkTo(placeOf(record), { "aria-current": isOpen && "true" }, content));
}

const nextPatient = (direction) => chosenPatients()[chosenPatients().indexOf(openPatient()) + direction];

export function stepPatient(direction) {
  const record = nextPatient(direction);
  if (record) go(placeOf(record));
}

byId("previous-patient").addEventListener(
  "click",
  queued(() => stepPatient(-1)),
);
byId("next-patient").addEventListener(
  "click",
  queued(() => stepPatient(1)),
);
