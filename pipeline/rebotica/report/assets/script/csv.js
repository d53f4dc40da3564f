// The chosen mentions as a table, with the columns and the precautions of `rebotica annotate`'s.
import { hasFacts, settings } from "./data.js";
import { make } from "./dom.js";
import { notify } from "./notices.js";
import { current } from "./results.js";
import { count } from "./words.js";

const COLUMNS = {
  document: (mention) => mention.case.id,
  start: (mention) => mention.start,
  end: (mention) => mention.end,
  text: ({ form }) => form.text,
  type: ({ form }) => form.label,
  code: ({ form }) => form.code,
  term: ({ form }) => form.concept?.term,
  confidence: ({ form }) => (form.code ? form.confidence : null),
  display: ({ form }) => form.concept?.name,
  why_no_code: ({ form }) => form.why,
};
const FACT_COLUMNS = {
  ingredients: ({ form }) => form.ingredients.join("+"),
  atc: ({ form }) => form.atc.join("+"),
  role: (mention) => mention.role,
  status: (mention) => mention.status,
  ...Object.fromEntries(settings.details.map((name) => [name, (mention) => mention.details.facts?.[name]])),
};
const GOLD_COLUMNS = {
  error: (mention) => mention.error,
  gold_start: (mention) => mention.side("gold")?.start,
  gold_end: (mention) => mention.side("gold")?.end,
  gold_text: (mention) => mention.side("gold")?.form.text,
  gold_type: (mention) => mention.side("gold")?.form.label,
  gold_code: (mention) => mention.side("gold")?.form.code,
};

export function saveCsv() {
  const { mentions } = current().results;
  const isReview = Boolean(settings.token);
  const columns = Object.entries({
    ...COLUMNS,
    ...((hasFacts || isReview) && FACT_COLUMNS),
    ...(settings.gold && GOLD_COLUMNS),
    ...(isReview && { reviewed: (mention) => mention.reviewed }),
  });
  const lines = mentions.map((mention) => columns.map(([, value]) => cell(value(mention))).join(",") + "\r\n");
  // Excel reads a CSV as UTF-8 only if it starts with a byte-order mark.
  const heading = `\ufeff${columns.map(([name]) => name).join(",")}\r\n`;
  const address = URL.createObjectURL(new Blob([heading, lines.join("")], { type: "text/csv" }));
  make("a", { href: address, download: `${settings.title}-mentions.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
  notify(`Saving ${count(mentions.length, "row")}`);
}

// An apostrophe stops a spreadsheet from running a cell. A Spanish Excel also starts one after a semicolon or a line end.
function cell(value) {
  if (typeof value !== "string") return value ?? "";
  const plain = value.replace(/(^|[;\r\n])(?=[^\S\r\n]*["]*[=+\-@])/g, "$1'");
  return /[",;\t\r\n]/.test(plain) ? `"${plain.replaceAll('"', '""')}"` : plain;
}
