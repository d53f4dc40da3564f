// A patient's record, for the screen and for paper. The server's reducer made it: nothing is reconciled here.
import { notesOf } from "../data.js";
import { make, row, table } from "../dom.js";
import { cie10Name } from "../groups.js";
import { capital, count, day, drugName, figure, resultOf, spoken, unitOf } from "../words.js";
import { linkTo, placeOfNote, sourceLink } from "./sources.js";
import { timeline } from "./timeline.js";

const CAVEAT = "Read from the notes by a program. A person must check it before any use in care.";
const spanish = { lang: "es" };
const stateChip = (state) => make("span", { class: "chip state", "data-state": state }, spoken(state));
const joined = (...parts) => parts.filter(Boolean).join(" · ");

export function recordParts(record) {
  const notes = notesOf(record.id);
  const inUse = record.medications.filter((drug) => drug.state !== "stopped");
  const stopped = record.medications.filter((drug) => drug.state === "stopped");
  const latest = record.results.filter((result) => result.is_latest);
  const latestItem = (result) => resultItem(result, record);
  const about = `${count(notes.length, "note")} from ${day(notes[0].date)}. As of ${day(record.date)}.`;
  return make(
    "div",
    { class: "record" },
    make("p", { class: "about" }, make("span", {}, about), make("small", {}, CAVEAT)),
    alerts(record),
    card("allergies", "Allergies", list(record.allergies, allergyItem), "None named in the notes."),
    card("medication", "Current medication", inUse.length > 0 && medicationTable(inUse), "None in the notes."),
    record.medications.length > 0 && card("course", "Timeline", timeline(record, notes)),
    card("problems", "Problems", list(record.problems, problemItem), "None found in the notes."),
    card("results", "Latest results", list(latest, latestItem), "None in the notes."),
    record.changes.length > 0 && card("changes", "Changes", changeList(record.changes)),
    stopped.length > 0 && card("stopped", "No longer taken", list(stopped, stoppedItem)),
    card("notes", "Notes", list(notes, noteItem)),
  );
}

function card(name, heading, content, otherwise) {
  const body = content || make("p", { class: "quiet" }, otherwise);
  return make("section", { class: `card ${name}` }, make("h3", {}, heading), body);
}

function list(rows, itemOf) {
  const items = rows.map((each) => make("li", { "data-state": each.state }, itemOf(each)));
  return items.length > 0 && make("ul", { class: "items" }, items);
}

// An item has its name on the left, something short on the right, and perhaps a quieter line below.
const item = (name, aside, below) => [
  make("span", {}, name),
  make("span", { class: "aside" }, aside),
  below && make("small", {}, below),
];

function alerts(record) {
  const flagged = record.medications.filter((drug) => drug.alert);
  const line = (drug) => make("li", {}, sourceLink(drug, spanish, drugName(drug.name)), `: ${drug.alert}`);
  return flagged.length > 0 && make("ul", { class: "alerts", "aria-label": "Alerts" }, flagged.map(line));
}

function medicationTable(drugs) {
  const cellsOf = (drug) => [
    [
      sourceLink(drug, spanish, drugName(drug.name)),
      " ",
      drug.state !== "current" && stateChip(drug.state),
      doubtOf(drug),
    ],
    joined(drug.dose, drug.route, drug.frequency, drug.until && `until ${day(drug.until)}`),
    dailyDose(drug),
    drug.reason,
    day(drug.date),
  ];
  const rows = drugs.map((drug) => row(cellsOf(drug), { class: drug.state }));
  return table(["Drug", "Dosage", "Daily dose", "Reason", "Noted"], rows);
}

const doubtOf = (drug) => drug.state === "unclear" && make("small", {}, drug.why);

function dailyDose(drug) {
  if (!("daily_amount" in drug)) return drug.as_needed && "as needed";
  return `${figure(drug.daily_amount)} ${unitOf(drug.amount_unit?.replace(/\/d$/, ""))}`.trim() + "/day";
}

function allergyItem(allergy) {
  const name = sourceLink(allergy, spanish, drugName(allergy.allergen));
  return item(name, allergy.state !== "active" && stateChip(allergy.state), allergy.reaction);
}

function problemItem(problem) {
  const name = [
    sourceLink(problem, spanish, capital(problem.display)),
    " ",
    problem.state !== "active" && stateChip(problem.state),
  ];
  return item(name, problem.cie10 && make("code", { title: cie10Name(problem.cie10) }, problem.cie10));
}

function resultItem(result, record) {
  const isSameTest = (other) => (result.loinc ? other.loinc === result.loinc : other.display === result.display);
  const before = record.results.slice(0, record.results.indexOf(result)).findLast(isSameTest);
  const when = result.result_date ? day(result.result_date) : result.when;
  const value = [make("strong", {}, resultOf(result)), !result.unit && ` ${unitOf(result.amount_unit)}`];
  const earlier = before && [" · was ", sourceLink(before, {}, resultOf(before))];
  return item(sourceLink(result, spanish, capital(result.display)), value, [when, earlier]);
}

function stoppedItem(drug) {
  const harm = drug.adverse_effect && make("strong", {}, `Adverse effect: ${drug.adverse_effect}`);
  return item(
    [sourceLink(drug, spanish, drugName(drug.name)), " ", make("small", {}, drug.why)],
    day(drug.until ?? drug.date),
    harm,
  );
}

function changeList(changes) {
  const line = (change) => {
    const doses = change.change === "re-dosed" ? `${change.before ?? "?"} → ${change.after ?? "?"}` : change.after;
    const verb = make("span", { class: `verb ${change.change}` }, spoken(change.change));
    return make("li", {}, verb, " ", sourceLink(change, spanish, drugName(change.name)), " ", make("small", {}, doses));
  };
  const dates = [...new Set(changes.map(({ date }) => date))].reverse();
  const ofDay = (date) => make("ul", {}, changes.filter((change) => change.date === date).map(line));
  return make(
    "dl",
    {},
    dates.map((date) => [make("dt", {}, day(date)), make("dd", {}, ofDay(date))]),
  );
}

function noteItem(one) {
  const opening = make(
    "span",
    { class: "excerpt", ...spanish },
    one.wholeText
      .trimStart()
      .slice(0, 120)
      .split(/[\r\n]/)[0],
  );
  return [linkTo(placeOfNote(one), {}, day(one.date)), opening];
}
