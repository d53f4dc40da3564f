// The chosen mentions or patients as a table, with the columns and the precautions of `rebotica annotate`'s.
import { showsPatients } from "./address.js";
import { hasFacts, notesOf, run, settings } from "./data.js";
import { make } from "./dom.js";
import { notify } from "./notices.js";
import { chosenPatients, criteria } from "./patients/cohort.js";
import { conditionInWords, rowInWords, rowsFor } from "./patients/conditions.js";
import { resultsWithErrors } from "./results.js";
import { count } from "./words.js";

// A missed mention is no mention of the run, so its row leaves the run's columns empty.
const foundIn = (mention) => (mention.ghost ? mention.side("found") : mention);

function linkCells({ start, end, form }) {
  const { text, label: type, code, concept, why } = form;
  const confidence = code ? form.confidence : null;
  return { start, end, text, type, code, term: concept?.term, confidence, display: concept?.name, why_no_code: why };
}

function goldCells(mention) {
  const { start, end, form } = mention.side("gold") ?? {};
  const words = { gold_text: form?.text, gold_type: form?.label, gold_code: form?.code };
  return { error: mention.error, gold_start: start, gold_end: end, ...words };
}

// A mention has a further row for each further value or step.
function mentionRows(mention) {
  const [found, one] = [foundIn(mention), mention.case];
  const shared = {
    ...one.columns,
    document: one.document ?? one.id,
    ...(found && linkCells(found)),
    ...(settings.gold && goldCells(mention)),
    reviewed: mention.reviewed,
  };
  return mention.ghost ? [shared] : mention.rows.map((cells) => ({ ...cells, ...shared }));
}

function mentionTable() {
  const isReview = Boolean(settings.token);
  const facts = settings.facts.filter(({ isOwn, source }) => isOwn && (hasFacts || isReview || source === "place"));
  const headings = [
    ..."document start end text type code term confidence display why_no_code".split(" "),
    ...facts.map(({ name }) => name),
    ...(settings.gold ? "error gold_start gold_end gold_text gold_type gold_code".split(" ") : []),
    ...(isReview ? ["reviewed"] : []),
    ...run.cases.flatMap((one) => Object.keys(one.columns ?? {})),
  ];
  return {
    name: "mentions",
    headings: [...new Set(headings)],
    rows: resultsWithErrors().mentions.flatMap(mentionRows),
  };
}

// Each condition has a column, which holds what the record has of it.
function patientTable() {
  const conditions = criteria().flat();
  const listed = (rows, ...states) =>
    rows
      .filter((row) => !states.length || states.includes(row.state))
      .map(rowInWords)
      .join("; ");
  const rowOf = (record) => ({
    patient: record.id,
    date: record.date,
    notes: notesOf(record.id).length,
    ...Object.fromEntries(conditions.map((each) => [conditionInWords(each), listed(rowsFor(record, each))])),
    current_medication: listed(record.medications, "current"),
    allergies: listed(record.allergies, "active", "suspected"),
    active_problems: listed(record.problems, "active"),
  });
  const own = new Set(conditions.map(conditionInWords));
  const headings = ["patient", "date", "notes", ...own, "current_medication", "allergies", "active_problems"];
  return { name: "patients", headings, rows: chosenPatients().map(rowOf) };
}

export function saveCsv() {
  const { name, headings, rows } = showsPatients() ? patientTable() : mentionTable();
  const line = (cells) => `${cells.map(cell).join(",")}\r\n`;
  const lines = rows.map((row) => line(headings.map((heading) => row[heading])));
  // Excel reads a CSV as UTF-8 only if it starts with a byte-order mark.
  const address = URL.createObjectURL(new Blob(["\ufeff", line(headings), lines.join("")], { type: "text/csv" }));
  make("a", { href: address, download: `${settings.title}-${name}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
  notify(`Saving ${count(rows.length, "row")}`);
}

// An apostrophe stops a spreadsheet from running a cell. A Spanish Excel also starts one after a semicolon or a line end.
function cell(value) {
  if (typeof value !== "string") return value ?? "";
  const plain = value.replace(/(^|[;\r\n])(?=[^\S\r\n]*["]*[=+\-@])/g, "$1'");
  return /[",;\t\r\n]/.test(plain) ? `"${plain.replaceAll('"', '""')}"` : plain;
}
