// What a reviewer picks from: types, statuses, roles, codes, and the words of a new mention.
import { NO_CONCEPT, settings, types } from "../data.js";
import { inContext, optionLine, pick } from "../dialogs.js";
import { warn } from "../notices.js";
import { typeChip } from "../parts.js";
import { patternOf } from "../search.js";
import { fold } from "../text.js";
import { conceptName, spoken } from "../words.js";
import { ask } from "./session.js";

const [MOST_PLACES, MOST_SYNONYMS] = [200, 3];
const LOOKS_LIKE_CODE = /^(\d{6,18}(\+\d{6,18})*|[A-Za-z]+[:-]?\d[\w.-]*)$/;
const MEANINGS = {
  present: "Taken, prescribed or given; it holds; it was done",
  negated: "Denied, refused, to be avoided, ruled out",
  possible: "Conditional, suspected or pending",
  past: "Stopped, finished or resolved",
  other_person: "Of a relative or anyone else",
  test: "Something measured or stained for",
};

// Those that begin with the typed letters come first.
function narrowed(options) {
  return (typed) => {
    const placeIn = ({ name }) => fold(name).indexOf(fold(typed));
    return options
      .filter((option) => placeIn(option) >= 0)
      .sort((one, other) => (placeIn(one) > 0) - (placeIn(other) > 0));
  };
}

export function pickType(words, first) {
  const options = [...types.keys()].map((name) => ({ name, value: name, content: typeChip(name) }));
  return pick(`Type of “${words}”`, narrowed(options), { first });
}

export function pickFact(fact, mention) {
  const values = fact === "status" ? settings.statuses : settings.roles;
  const options = values.map((value) => ({
    name: spoken(value),
    value,
    content: optionLine(spoken(value), MEANINGS[value]),
  }));
  options.push({ name: "unsure", value: "", content: optionLine("unsure", `Leave the ${fact} empty`) });
  const title = `${fact === "status" ? "Status" : "Role"} of “${mention.form.text}”`;
  return pick(title, narrowed(options), { first: mention[fact] });
}

export function pickCode(words, label, first, title = `Code of “${words}”`) {
  const optionsFor = async (typed) => {
    const { concepts = [], error } = await ask("search", { words: typed, label });
    if (error) warn("The search failed.", error);
    const options = concepts.map(conceptOption);
    const code = typed.trim();
    if (LOOKS_LIKE_CODE.test(code) && !options.some(({ value }) => value === code)) {
      const asTyped = {
        value: code,
        isDoubtful: true,
        content: optionLine(`Use ${code} as a code`, "Unknown to this model"),
      };
      // "CD34" is more likely a name.
      if (/^\d|:/.test(code)) options.unshift(asTyped);
      else options.push(asTyped);
    }
    return [
      ...options,
      { value: "", isDoubtful: true, content: optionLine("No code", "Leave it uncoded") },
      { value: NO_CONCEPT, isDoubtful: true, content: optionLine(NO_CONCEPT, "The terminology has no concept for it") },
    ];
  };
  return pick(title, optionsFor, {
    typed: words.replace(/\s+/g, " "),
    hint: "Search by name, or type a code",
    first,
  });
}

// Concepts may share a name, so each shows its own term and synonyms too.
function conceptOption(concept) {
  const others = concept.synonyms.slice(0, MOST_SYNONYMS).join("; ");
  const aside = [concept.code, concept.inactive && "inactive", concept.confidence?.toFixed(2)];
  return {
    value: concept.code,
    isDoubtful: concept.doubtful,
    content: optionLine(conceptName(concept), aside.filter(Boolean).join(" · "), others),
  };
}

// After new words or a type of another layer, the old code may be wrong. Gives null if the reviewer cancels.
export async function pickCodeAgain({ code }, words, label) {
  const { concepts = [] } = await ask("search", { words, label });
  const best = concepts.find(({ doubtful }) => !doubtful)?.code ?? "";
  if (best === code) return { value: code };
  return pickCode(words, label, best, `Code of “${words}”${code ? `, which was ${code}` : ""}`);
}

export function pickCie10({ text, cie10 }) {
  const optionsFor = async (typed) => {
    const { codes = [], error } = await ask("cie10", { words: typed });
    if (error) warn("The search failed.", error);
    const joined = typed.includes("+") && { value: typed, content: optionLine(`Use ${typed}`, "Several codes") };
    return [
      ...(joined ? [joined] : codes.map(({ code, name }) => ({ value: code, content: optionLine(name, code) }))),
      { value: "", isDoubtful: true, content: optionLine("No CIE-10 code", "Leave it empty") },
      { value: null, isDoubtful: true, content: optionLine("Automatic", "Let it follow the words and the concept") },
    ];
  };
  const opening = {
    typed: text.replace(/\s+/g, " "),
    hint: "Search by name, or type a code",
    first: cie10 || undefined,
  };
  return pick(`CIE-10 code of “${text}”`, optionsFor, opening);
}

// Without a mouse, the words of a new mention are typed, and their place is picked. Unmarked places come first.
export function pickWords(one) {
  const isMarked = (span) => one.mentions.some(({ start, end }) => start === span.start && end === span.end);
  const optionsFor = (typed) => {
    const words = typed.trim();
    if (!fold(words)) return [];
    const whole = one.text.spansOf(patternOf(words));
    const spans = (whole.length ? whole : one.text.spansOf(patternOf(`*${words}*`))).slice(0, MOST_PLACES);
    spans.sort((span, other) => isMarked(span) - isMarked(other));
    return spans.map((span) => ({
      value: span,
      content: optionLine(inContext(one, span), isMarked(span) && "marked"),
    }));
  };
  const empty = "Type the words as the note has them. Or cancel, select them in the note, and add again.";
  return pick("Add a mention", optionsFor, { hint: "Words of the note", empty });
}
