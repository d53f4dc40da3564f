// What the page calls things.

export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const spoken = (name) => name.replaceAll("_", " ");
export const capital = (words) => words[0].toUpperCase() + words.slice(1);
// A concept that the model does not know goes by the run's first words for it.
export const conceptName = (concept) => concept.name || `“${concept.spelling ?? concept.code}”`;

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
export function factsLine(mention) {
  const { dose, route, frequency, duration, value, unit } = mention.details.facts ?? {};
  const result = [value, unit].filter(Boolean).join(" ");
  return [dose, route, frequency, duration, result].filter(Boolean).join(" · ");
}
