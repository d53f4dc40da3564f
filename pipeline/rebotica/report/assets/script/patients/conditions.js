// What a cohort can ask of a patient's record.
// A condition has a `kind`, a `name` to show, a `key` that says which rows it means, and perhaps `not`, `min` and `max`.
import { records, run, settings } from "../data.js";
import { atcIn, cie10In, cie10Name, isInClass, isInGroup, stems } from "../groups.js";
import { fold } from "../text.js";
import { figure, resultOf, unitOf } from "../words.js";

const CATEGORY = 3;
const drugName = (row) => row.name ?? row.allergen;
const isDrug = (row, key) =>
  Array.isArray(key)
    ? isInClass([...(row.atc?.split("+") ?? []), ...(row.atc_of_parts ?? [])], key)
    : drugName(row).split("+").includes(key);
const isProblem = (row, key) => isInGroup(row.cie10, key);
// Amounts in different units are never compared.
const testOf = (row) => `${row.loinc ?? fold(row.display)} ${row.amount_unit ?? ""}`;
const isResult = (row, key, { min, max }) =>
  testOf(row) === key && row.amount >= (min ?? -Infinity) && row.amount <= (max ?? Infinity);
const inState =
  (...states) =>
  (row) =>
    states.includes(row.state);

export const KINDS = {
  takes: { words: "takes", table: "medications", counts: inState("current"), matches: isDrug },
  took: { words: "ever took", table: "medications", counts: () => true, matches: isDrug },
  allergy: { words: "allergic to", table: "allergies", counts: inState("active", "suspected"), matches: isDrug },
  has: { words: "has", table: "problems", counts: inState("active"), matches: isProblem },
  had: { words: "ever had", table: "problems", counts: inState("active", "resolved"), matches: isProblem },
  latest: { words: "latest", table: "results", counts: (row) => row.is_latest, matches: isResult },
  any: { words: "any", table: "results", counts: () => true, matches: isResult },
};

// The rows of a record that a condition is about, whether or not it is negated.
export function rowsFor(record, condition) {
  const { table, counts, matches } = KINDS[condition.kind];
  return record[table].filter((row) => counts(row) && matches(row, condition.key, condition));
}

export const holds = (record, condition) => rowsFor(record, condition).length > 0 !== Boolean(condition.not);
export const rowInWords = (row) => drugName(row) ?? [row.display, resultOf(row)].filter(Boolean).join(" ");

export function conditionInWords({ kind, name, min, max, unit }) {
  const [hasMin, hasMax] = [min, max].map(Number.isFinite);
  const bounds =
    hasMin && hasMax ? `${figure(min)}–${figure(max)}` : hasMin ? `≥ ${figure(min)}` : hasMax && `≤ ${figure(max)}`;
  return [KINDS[kind].words, name, bounds, bounds && unitOf(unit)].filter(Boolean).join(" ");
}

// The conditions that the words may mean, those that name them exactly first.
export function conditionsFor(typed) {
  const wanted = stems(typed.replaceAll("*", ""));
  const rankOf = ({ names }) => Math.min(...names.map((name) => rankIn(stems(name), wanted)));
  const found = [...subjects(), ...typedCodes(typed)].map((subject) => ({ subject, rank: rankOf(subject) }));
  const ranked = found.filter(({ rank }) => rank < Infinity).sort((one, other) => one.rank - other.rank);
  const distinct = new Map(
    ranked.map((each) => [`${each.subject.kinds} ${each.subject.key} ${each.subject.name}`, each]),
  );
  return [...distinct.values()].flatMap(({ subject: { kinds, names, ...rest }, rank }) =>
    kinds.map((kind) => ({ condition: { kind, ...rest }, isExact: rank === 0 })),
  );
}

const rankIn = (name, wanted) =>
  name === wanted ? 0 : name.startsWith(wanted) ? 1 : new RegExp(`[ (+]${escaped(wanted)}`).test(name) ? 2 : Infinity;
const escaped = (words) => words.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

const OF_DRUGS = ["takes", "took", "allergy"];
const drugClass = ({ name, atc, words }) => ({ kinds: OF_DRUGS, key: atc, name, names: [name, ...words] });

function diagnosis(key) {
  const name = run.cie10.has(key) ? `${key} ${cie10Name(key)}` : key;
  // A name may have an everyday word in brackets: "neoplasias malignas (cáncer)".
  const own = (run.cie10.get(key) ?? "").split(/[()]/).filter((part) => part.trim());
  return { kinds: ["has", "had"], key, name, names: [key, ...own] };
}

function typedCodes(typed) {
  const [atc, cie10] = [atcIn(typed), cie10In(typed)];
  return [cie10 && diagnosis(cie10), atc && drugClass({ name: `ATC ${atc}`, atc: [atc], words: [atc] })].filter(
    Boolean,
  );
}

let known = { revision: null, subjects: [] };

// Every class, and the drugs, groups of diagnoses and tests that some record has.
function subjects() {
  if (known.revision === run.revision) return known.subjects;
  const [drugs, tests] = [new Map(), new Map()];
  const groups = new Map([...run.cie10.keys()].filter((key) => !key.includes(".")).map((key) => [key, diagnosis(key)]));
  const name = (subject, ...words) =>
    words.forEach((each) => subject?.names.includes(each) || subject?.names.push(each));
  const subjectIn = (map, key, about) => map.get(key) ?? map.set(key, { key, names: [], ...about }).get(key);
  for (const record of records().values()) {
    for (const row of [...record.medications, ...record.allergies]) {
      for (const key of drugName(row).split("+")) name(subjectIn(drugs, key, { kinds: OF_DRUGS, name: key }), key);
    }
    for (const row of record.problems) {
      for (const code of row.cie10?.split("+") ?? []) name(groups.get(code.slice(0, CATEGORY)), row.display, row.text);
    }
    for (const row of record.results.filter((result) => "amount" in result)) {
      const about = { kinds: ["latest", "any"], name: row.display, unit: row.amount_unit, loinc: row.loinc };
      name(subjectIn(tests, testOf(row), about), row.display, row.text);
    }
  }
  const found = [...settings.drugClasses.map(drugClass), ...drugs.values(), ...groups.values(), ...tests.values()];
  known = { revision: run.revision, subjects: found };
  return found;
}
