// All that is known of the selected mention.
import { go, view } from "./address.js";
import { hasFacts, run, settings } from "./data.js";
import { byId, changeDetector, fill, make } from "./dom.js";
import { cie10Name } from "./groups.js";
import { evidenceOf } from "./highlight.js";
import { nextStop, stepMention } from "./moves.js";
import { codeButton, noCodeChip, typeChip } from "./parts.js";
import { queued } from "./turns.js";
import {
  ERRORS,
  WHY_NO_CODE,
  conceptName,
  count,
  factName,
  factsLine,
  figure,
  number,
  spoken,
  unitOf,
} from "./words.js";

const QUOTED = settings.facts
  .filter(({ source }) => source === "words" || source === "relation")
  .map(({ name }) => name);
const SUMS = ["intake_amount", "daily_amount"];
const needsDrawing = changeDetector();

export function drawInspector({ results, stop }) {
  const place = stop ? results.placeOf(stop) : -1;
  const noun = results.stops.length > results.mentions.length ? "result" : view.error ? "error" : "mention";
  const total = count(results.stops.length, noun);
  byId("mention-place").textContent = results.stops[place] === stop ? `${number(place + 1)} of ${total}` : total;
  byId("previous-mention").setAttribute("aria-disabled", !nextStop(-1));
  byId("next-mention").setAttribute("aria-disabled", !nextStop(1));
  if (!needsDrawing(stop, view.concept, run.revision)) return;
  fill(byId("mention"), stop?.form ? mentionParts(stop) : stop ? hitParts(stop) : legend());
  byId("mention").scrollTop = 0;
}

// Each entry is a name and its value. Those without a value are left out.
function list(entries) {
  const filled = entries.filter((entry) => entry && entry[1]);
  const pairs = filled.map(([name, ...value]) => [make("dt", {}, name), make("dd", {}, value)]);
  return make("dl", {}, pairs);
}

const quoted = (words) => make("q", { lang: "es" }, words);

function mentionParts(mention) {
  const { form } = mention;
  const offsets = make("small", {}, `${mention.start}–${mention.end}`);
  const reviewed = mention.reviewed && make("span", { class: "chip done" }, `✓ ${mention.reviewed}`);
  return [
    make("h2", { lang: "es" }, form.text),
    make("p", { class: "chips" }, typeChip(form.label), reviewed, offsets),
    mention.error && errorPart(mention),
    factsPart(mention),
    form.why ? noCodePart(mention) : conceptPart(mention),
    mention.details.foreign && section("Other lines in the file", make("pre", {}, mention.details.foreign.join("\n"))),
  ];
}

function section(heading, ...parts) {
  const isImplied = heading === "Facts" || heading === "Concept";
  return make("section", {}, make("h3", { class: isImplied && "implied" }, heading), parts);
}

function conceptPart(mention) {
  const { concept, confidence } = mention.form;
  const showAll = () => go({ concept: concept.code, case: mention.case.id, at: mention.name });
  const canFilter = view.concept !== concept.code && !mention.ghost;
  return section(
    "Concept",
    make("p", { class: "concept-name" }, conceptName(concept)),
    list([
      ["Code", codeButton(concept.code)],
      ["Confidence", confidence === null ? "This model would not give this code" : confidence.toFixed(2)],
      ...mappings(mention),
    ]),
    canFilter &&
      make("button", { type: "button", class: "link", onclick: queued(showAll) }, "Only mentions of this concept"),
  );
}

// What follows from the code, or from the words where there is none.
function mappings({ form, details: { facts = {} } }) {
  const named = (code, name) => make("div", {}, make("code", {}, code), " ", make("small", { lang: "es" }, name));
  return [
    ["Ingredients", form.ingredients.join(" + ")],
    ["ATC", form.atc.join(", ")],
    ["CIE-10", form.cie10 && form.cie10.split("+").map((code) => named(code, cie10Name(code)))],
    ["Broader", facts.broader_code && named(facts.broader_code, facts.broader_display)],
    ["LOINC", facts.loinc],
  ];
}

function noCodePart(mention) {
  const { why, closest, confidence } = mention.form;
  const scored = closest && why !== "unclear" && confidence !== null;
  return section(
    "No code",
    make("p", {}, noCodeChip(why)),
    make("p", {}, WHY_NO_CODE[why].long),
    list([
      scored && ["Closest", conceptName(closest), " ", codeButton(closest.code)],
      scored && ["Confidence", confidence.toFixed(2)],
      ...mappings(mention),
    ]),
  );
}

function factsPart(mention) {
  const facts = mention.details.facts ?? {};
  const readFrom = (fact) => {
    const spans = evidenceOf(mention).filter(([name]) => name === fact);
    return spans.map(([, start, end]) => [
      " ",
      make("small", {}, "from "),
      quoted(mention.case.text.slice(start, end)),
    ]);
  };
  const entries = [
    mention.status && ["Status", make("strong", {}, spoken(mention.status)), ...readFrom("status").flat()],
    mention.role && ["Role", mention.role, ...readFrom("role").flat()],
    mention.qualifier && ["Qualifier", spoken(mention.qualifier)],
    ...QUOTED.map((name) => facts[name] && [factName(name), facts[name]]),
    ...SUMS.map(
      (name) =>
        name in facts && [factName(name), `${figure(facts[name])} ${unitOf(facts.amount_unit?.replace(/\/d$/, ""))}`],
    ),
    ...(mention.details.series ?? []).map((cells) => [
      cells.loinc === facts.loinc ? "Then" : "And",
      [factsLine({ details: { facts: cells } }), cells.when].filter(Boolean).join(" · "),
    ]),
  ].filter(Boolean);
  return entries.length > 0 && section("Facts", list(entries));
}

function errorPart(mention) {
  const [found, gold] = [mention.side("found"), mention.side("gold")];
  const described = (side) => {
    if (!side) return "nothing";
    const { text, label, code, concept } = side.form;
    const coded = mention.error === "code" && make("div", {}, concept?.name, " ", code ? codeButton(code) : "no code");
    return make("div", {}, quoted(text), make("br"), make("small", {}, `${label} ${side.start}–${side.end}`), coded);
  };
  const slips =
    (found?.slips || gold?.slips) && "These offsets do not fit the quoted words, and are scored as written.";
  const { tag, long } = ERRORS[mention.error] ?? { tag: mention.error };
  const part = section(
    `Error: ${tag}`,
    make("p", {}, long, " ", slips),
    list([
      ["Run", described(found)],
      ["Gold", described(gold)],
    ]),
  );
  part.className = "error";
  return part;
}

function hitParts(hit) {
  return [
    make("h2", { lang: "es" }, hit.case.text.slice(hit.start, hit.end)),
    make("p", { class: "quiet" }, "The search found these words in the text."),
  ];
}

function legend() {
  const held = new Set(Array.from(run.forms.values(), (form) => form.label));
  const sample = (words, attributes) =>
    make("span", { class: "mention", hue: settings.types[0].hue, ...attributes }, words);
  const statuses = settings.statuses.map((status) => sample(spoken(status), { "data-status": status }));
  const allergen = sample("allergen", { "data-role": "allergen" });
  const uncoded = sample("without a code", { class: "mention uncoded" });
  return [
    make("p", { class: "quiet" }, "Choose a mention, or press ", make("kbd", {}, "n"), " for the next."),
    section("Types", make("p", { class: "chips" }, [...held].sort().map(typeChip))),
    section("Marks", make("p", { class: "chips" }, hasFacts && [statuses, allergen], uncoded)),
  ];
}

byId("previous-mention").addEventListener(
  "click",
  queued(() => stepMention(-1)),
);
byId("next-mention").addEventListener(
  "click",
  queued(() => stepMention(1)),
);
