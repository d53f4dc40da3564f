// A search finds whole words, whatever their accents and case, and the mentions of the concepts that they name.
import { run } from "./data.js";

export const WORD = "[0-9A-Za-z\\u00aa\\u00b5\\u00ba\\u00c0-\\u00d6\\u00d8-\\u00f6\\u00f8-\\u024f\\u0300-\\u03ff]";
const IS_WORD = new RegExp(WORD);
const SILENT = "[\\u0300-\\u036f\\u00ad\\u200b-\\u200d\\ufeff]";
const ALL_SILENT = new RegExp(SILENT, "g");
const LAST_GREEK_LETTER = 0x3ff;
const LONGEST_SEARCH = 300;

export const fold = (text) => text.normalize("NFD").replace(ALL_SILENT, "").replace(/\s+/g, " ").trim().toLowerCase();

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
    this.named = new Set(run.cases.filter((one) => this.isIn(one.id)));
    this.inText = new Set(run.cases.filter((one) => this.isIn(one.wholeText)));
  }

  get findsAny() {
    return this.forms.size + this.named.size + this.inText.size > 0;
  }

  isIn(text) {
    return text.search(this.pattern) >= 0;
  }

  matchingForms(folded) {
    const forms = [...run.forms.values()];
    // A synonym counts only whole: a match in part of one, which the page does not show, would baffle.
    const isNamed = (concept) => this.isIn(concept.name) || concept.synonyms.some((name) => fold(name) === folded);
    const concepts = new Set([...run.concepts.values()].filter(isNamed));
    const spelt = new Set(forms.filter((form) => this.isIn(form.text)));
    // The run's own spelling of a concept names it too.
    for (const form of spelt) if (form.concept && fold(form.text) === folded) concepts.add(form.concept);
    const hasCode = (form) => form.code.toLowerCase().split("+").includes(folded) || form.code.toLowerCase() === folded;
    const isPart = (form) => [...form.ingredients, ...form.atc].some((part) => this.isIn(part));
    return new Set(
      forms.filter((form) => spelt.has(form) || concepts.has(form.concept) || hasCode(form) || isPart(form)),
    );
  }
}

// While a word is still being typed, it is matched by its beginning. A code never is.
export function searchFor(words) {
  if (!fold(words)) return null;
  const whole = new Search(words.trim());
  if (whole.findsAny || /^\d{6,}$/.test(words.trim())) return whole;
  const widened = new Search(words.trim(), true);
  return widened.findsAny ? widened : whole;
}
