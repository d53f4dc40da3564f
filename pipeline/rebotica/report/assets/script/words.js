// What the page calls things.

export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const spoken = (name) => name.replaceAll("_", " ");
export const capital = (words) => words.charAt(0).toUpperCase() + words.slice(1);
// A concept that the model does not know goes by the run's first words for it.
export const conceptName = (concept) => concept.name || `“${concept.spelling ?? concept.code}”`;
export const drugName = (name) => capital(name.replaceAll("+", " + "));
export const figure = (value) => value.toLocaleString("en", { maximumFractionDigits: 4, useGrouping: false });
export const resultOf = ({ value, unit }) => [value, unit].filter(Boolean).join(" ");

const FACT_NAMES = {
  cie10: "CIE-10",
  atc: "ATC",
  loinc: "LOINC",
  intake_amount: "Each intake",
  daily_amount: "Each day",
};
export const factName = (name) => FACT_NAMES[name] ?? capital(spoken(name));

const UNIT_SIGNS = { "[iU]": "IU", "[IU]": "IU", ug: "µg", "mm[Hg]": "mmHg", Cel: "°C", "10*3": "10³", "10*6": "10⁶" };
// A UCUM code as people write it.
export const unitOf = (ucum) =>
  (ucum ?? "").replace(/\[i?I?U]|ug|mm\[Hg]|Cel|10\*[36]|[{}]/g, (sign) => UNIT_SIGNS[sign] ?? "");

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

// An ISO date, of which only the year or the month may be known.
export function day(iso, isShort = false) {
  const [year, month, date] = iso.split("-");
  return [date && Number(date), MONTHS[month - 1], isShort ? `’${year.slice(2)}` : year].filter(Boolean).join(" ");
}

// "negated", "stopped", "allergen" or "negated allergen". A mention that is just present has none.
export function stateOf({ status, qualifier, role }) {
  const state = qualifier ?? (status !== "present" && status);
  return [state && spoken(state), role === "allergen" && role].filter(Boolean).join(" ");
}

export const WHY_NO_CODE = {
  declined: {
    short: "Linker unsure",
    long: "The linker declined: no concept is close enough to these words.",
  },
  unclear: {
    short: "Not coded: UNCLEAR",
    long: "UNCLEAR mentions get no code: the words name no one substance.",
  },
  null: {
    short: "No concept: <null>",
    long: "<null> says that the terminology has no concept for this.",
  },
  absent: {
    short: "Missing in the file",
    long: "The file gives no code, though this model has an answer for these words.",
  },
};

export const ERRORS = {
  missed: { tag: "missed", long: "Gold has this mention, and the run does not." },
  spurious: { tag: "spurious", long: "The run has this mention, and gold does not." },
  boundary: { tag: "boundary", long: "The run and gold begin or end in different places." },
  type: { tag: "wrong type", long: "The words are right, and the type is not." },
  code: { tag: "wrong code", long: "The mention is right, and its code is not." },
};

// "2,5 mg · s.c. · 1-0-1" or "1,62 mg/dl"
export function factsLine({ details }) {
  const line = (cells) =>
    [cells.dose, cells.route, cells.frequency, cells.duration, resultOf(cells)].filter(Boolean).join(" · ");
  const rows = [details.facts ?? {}, ...(details.series ?? [])];
  const [first, second] = rows;
  // A blood pressure is two tests at one time, and not a change from one value to the next.
  const isPair = first.loinc && second?.loinc && first.loinc !== second.loinc && first.amount_unit === second.amount_unit;
  const joint = (place) => (place === 0 ? "" : isPair && place % 2 ? "/" : " → ");
  return rows
    .map(line)
    .filter(Boolean)
    .map((words, place) => joint(place) + words)
    .join("");
}
