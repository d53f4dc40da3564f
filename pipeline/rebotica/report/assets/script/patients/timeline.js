// Each drug as a line through the patient's notes. It draws the record's changes, and decides nothing.
// Dates stand evenly apart, since the notes of one stay would otherwise share a single point.
import { make } from "../dom.js";
import { day, drugName, spoken } from "../words.js";
import { firstSourceOf, sourceLink } from "./sources.js";

const MOST_DATE_LABELS = 6;
const STATE_AFTER = { started: "current", resumed: "current", "re-dosed": "current", held: "held" };
const BRIEF = 0.4; // the width of what began and ended on one day, as a share of that day's

export function timeline(record, notes) {
  const given = [...notes, ...record.changes].map(({ date }) => date);
  const dates = [...new Set(given)].sort();
  const placeOf = (date) => dates.filter((other) => other < date).length;
  const every = Math.ceil(dates.length / MOST_DATE_LABELS);
  const labels = dates.map((date, place) => place % every === 0 && make("span", { "--from": place }, day(date, true)));
  const lineOf = (drug) => {
    const changes = record.changes.filter((change) => change.name === drug.name);
    const pieces = piecesOf(eventsOf(drug, changes, notes), placeOf, dates.length);
    const name = sourceLink(drug, { class: drug.state, lang: "es" }, drugName(drug.name));
    return make("li", {}, name, make("div", { class: "track" }, pieces));
  };
  const drugs = record.medications.toSorted((one, other) => one.first_date.localeCompare(other.first_date));
  const axis = make(
    "li",
    { class: "axis", "aria-hidden": "true" },
    make("span"),
    make("div", { class: "track" }, labels),
  );
  return make("ul", { class: "timeline", "--dates": dates.length, "--every": every }, axis, drugs.map(lineOf));
}

// An event has a `date`, the `state` that it begins, the `words` to show, and the `row` that is its source.
function eventsOf(drug, changes, notes) {
  const events = changes.map((row) => {
    const state = STATE_AFTER[row.change] ?? "stopped";
    return { date: row.date, state, words: state === "current" ? row.after : spoken(row.change), row };
  });
  const dosage = [drug.dose, drug.frequency].filter(Boolean).join(" ");
  if (!["started", "resumed"].includes(changes[0]?.change)) {
    const state = changes.length || drug.state === "current" ? "current" : "unclear";
    const words = changes.length ? changes[0].before : dosage;
    events.unshift({ date: drug.first_date, state, words, row: firstSourceOf(drug, notes), isUnderWay: true });
  } else if (drug.first_date < changes[0].date) {
    events.unshift({ date: drug.first_date, state: "unclear", row: firstSourceOf(drug, notes), isUnderWay: true });
  }
  if (events.at(-1).state !== drug.state) {
    const date = drug.date > events.at(-1).date ? drug.date : events.at(-1).date;
    events.push({ date, state: drug.state, words: drug.state === "current" ? dosage : drug.why, row: drug });
  }
  return events;
}

function piecesOf(events, placeOf, end) {
  const starts = [];
  for (const { date } of events)
    starts.push(Math.min(Math.max(placeOf(date), (starts.at(-1) ?? -1) + BRIEF), end - 0.1));
  return events.map(({ date, state, words, row, isUnderWay }, number) => {
    const shape = { class: `piece ${state}${isUnderWay ? " under-way" : ""}` };
    const place = { "--from": starts[number], "--to": starts[number + 1] ?? end };
    const label = `${day(date)}: ${row.change ? spoken(row.change) : state} ${words ?? ""}`;
    return sourceLink(row, { ...shape, ...place, "aria-label": label }, words);
  });
}
