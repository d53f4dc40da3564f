// The chosen patients. A cohort is a list of criteria, all of which must hold. Each is a list of conditions, joined by "or".
import { go, view } from "../address.js";
import { records, run } from "../data.js";
import { changeDetector } from "../dom.js";
import { fold } from "../text.js";
import { KINDS, conditionInWords, conditionsFor, holds, rowInWords, rowsFor } from "./conditions.js";

const hasChanged = changeDetector();
let chosen = [];
let searched = [];

// An address may have been cut short or edited. Then it has no cohort, and the page shows none.
export function criteria() {
  const isCondition = ({ kind, key }) => Object.hasOwn(KINDS, kind) && (typeof key === "string" || key.length > 0);
  try {
    const given = JSON.parse(view.cohort || "[]");
    return given.every((criterion) => criterion.length && criterion.every(isCondition)) ? given : [];
  } catch {
    return [];
  }
}

export function setCriteria(changed) {
  const kept = changed.filter((criterion) => criterion.length);
  go({ cohort: kept.length ? JSON.stringify(kept) : "", patient: "", tab: "patients" });
}

export function chosenPatients() {
  if (!hasChanged(view.cohort, view.search, run.revision)) return chosen;
  const [all, words] = [criteria(), fold(view.search)];
  searched = words ? searchedConditions(view.search) : [];
  const isFound = (record) => fold(record.id).includes(words) || searched.some((each) => holds(record, each));
  const meets = (record) => all.every((criterion) => criterion.some((condition) => holds(record, condition)));
  chosen = [...records().values()].filter((record) => meets(record) && isFound(record));
  return chosen;
}

// A search finds the patients who take or have what it names.
function searchedConditions(words) {
  const found = conditionsFor(words).filter(({ condition }) => ["takes", "has"].includes(condition.kind));
  const exact = found.filter(({ isExact }) => isExact);
  return (exact.length ? exact : found).map(({ condition }) => condition);
}

export const openPatient = () => records().get(view.patient) ?? (view.patient ? null : chosenPatients()[0]);
const signedInWords = (condition) => (condition.not ? "not " : "") + conditionInWords(condition);
export const cohortInWords = () => criteria().map((criterion) => criterion.map(signedInWords).join(" or "));

// What a patient was chosen for.
export function matchesIn(record) {
  const conditions = [...criteria().flat(), ...searched].filter((condition) => !condition.not);
  return [...new Set(conditions.flatMap((condition) => rowsFor(record, condition).map(rowInWords)))];
}
