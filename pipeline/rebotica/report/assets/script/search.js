// A search finds whole words, whatever their accents and case, and the mentions of the concepts that they name.
import { run } from "./data.js";
import { atcIn, cie10In, classesNamed, isInClass, isInGroup } from "./groups.js";
import { SILENT, fold } from "./text.js";

export const WORD = "[0-9A-Za-z\\u00aa\\u00b5\\u00ba\\u00c0-\\u00d6\\u00d8-\\u00f6\\u00f8-\\u024f\\u0300-\\u03ff]";
const IS_WORD = new RegExp(WORD);
const LAST_GREEK_LETTER = 0x3ff;
const LONGEST_SEARCH = 300;

const spellings = new Map(); // "a" → "AaÀÁ…"
for (let point = 0x41; point <= LAST_GREEK_LETTER; point++) {
  const letter = String.fromCodePoint(point);
  if (/\p{L}/u.test(letter)) spellings.set(fold(letter), (spellings.get(fold(letter)) ?? "") + letter);
}

function letterPattern(letter) {
  if (letter === " ") return "\\s+";
  return spellings.has(letter) ? `[${spellings.get(letter)}]` : letter.replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
}

// An asterisk at either end lets the word go on there. The words must not be empty.
export function patternOf(words) {
  const letters = [...(fold(words).replace(/^\*+(?=[^*])|(?<=[^*])\*+$/g, "") || words)].slice(0, LONGEST_SEARCH);
  const isClosed = (letter, isOpen) => !isOpen && IS_WORD.test(letter);
  // Looking behind only after the first letter has matched is several times quicker.
  const before = isClosed(letters[0], words.startsWith("*")) ? `(?<!${WORD}.)` : "";
  const after = isClosed(letters.at(-1), words.endsWith("*")) ? `(?!${WORD})` : "";
  const [first, ...rest] = letters.map(letterPattern);
  return new RegExp([first + before, ...rest, after].join(`${SILENT}*`), "gi");
}

class Search {
  constructor(words, isWidened = false) {
    this.pattern = patternOf(isWidened ? `${words}*` : words);
    this.isWidened = isWidened;
    this.forms = this.matchingForms(fold(words));
    this.inText = new Set(run.cases.filter((one) => this.isIn(one.wholeText)));
    // A part of a case's name counts only if no note has those words: HDA must not choose all of the case n22_hda.
    const isInNotes = this.forms.size + this.inText.size > 0;
    const isNamed = (one) => (isInNotes ? fold(one.id) === fold(words) && !this.inText.has(one) : this.isIn(one.id));
    this.named = new Set(run.cases.filter(isNamed));
  }

  get findsAny() {
    return this.forms.size + this.named.size + this.inText.size > 0;
  }

  isIn(text) {
    return text.search(this.pattern) >= 0;
  }

  matchingForms(folded) {
    const forms = [...run.forms.values()];
    // A synonym must match whole. The page does not show it, so a partial match could not be explained.
    const isNamed = (concept) => this.isIn(concept.name) || concept.synonyms.some((name) => fold(name) === folded);
    const concepts = new Set([...run.concepts.values()].filter(isNamed));
    const spelt = new Set(forms.filter((form) => this.isIn(form.text)));
    // The run's own spelling of a concept names it too.
    for (const form of spelt) if (form.concept && fold(form.text) === folded) concepts.add(form.concept);
    const hasCode = (form) => form.code.toLowerCase().split("+").includes(folded) || form.code.toLowerCase() === folded;
    const isPart = (form) => [...form.ingredients, ...form.atc].some((part) => this.isIn(part));
    const isMember = membership(folded);
    const isFound = (form) => spelt.has(form) || concepts.has(form.concept) || hasCode(form) || isPart(form);
    return new Set(forms.filter((form) => isFound(form) || isMember(form)));
  }
}

// A class's name, an ATC code or a CIE-10 code finds all that is under it.
function membership(words) {
  const beginnings = [atcIn(words), ...classesNamed(words).flatMap((group) => group.atc)].filter(Boolean);
  const group = cie10In(words);
  return (form) => isInClass([...form.atc, ...form.atcOfParts], beginnings) || (group && isInGroup(form.cie10, group));
}

// While a word is still being typed, it is matched by its beginning. A code never is.
export function searchFor(words) {
  if (!fold(words)) return null;
  const whole = new Search(words.trim());
  if (whole.findsAny || /^\d{6,}$/.test(words.trim())) return whole;
  const widened = new Search(words.trim(), true);
  return widened.findsAny ? widened : whole;
}
