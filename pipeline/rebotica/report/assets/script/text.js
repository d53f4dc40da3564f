// A note's text. Offsets are code points, while JavaScript counts an emoji as two units.

const PAIRS = /[\ud800-\udbff][\udc00-\udfff]/g;
export const SILENT = "[\\u0300-\\u036f\\u00ad\\u200b-\\u200d\\ufeff]";
const ALL_SILENT = new RegExp(SILENT, "g");

export const fold = (text) => text.normalize("NFD").replace(ALL_SILENT, "").replace(/\s+/g, " ").trim().toLowerCase();

export class NoteText {
  constructor(whole) {
    this.whole = whole;
    this.pairUnits = Array.from(whole.matchAll(PAIRS), (pair) => pair.index);
    this.pairPoints = this.pairUnits.map((unit, before) => unit - before);
    this.length = whole.length - this.pairUnits.length;
  }

  unitAt(point) {
    return point + countWhile(this.pairPoints, (pair) => pair < point);
  }

  pointAt(unit) {
    return unit - countWhile(this.pairUnits, (pair) => pair < unit);
  }

  slice(start, end) {
    return this.whole.slice(this.unitAt(Math.max(start, 0)), this.unitAt(Math.max(end, 0)));
  }

  spansOf(pattern) {
    const spanOf = (found) => ({ start: this.pointAt(found.index), end: this.pointAt(found.index + found[0].length) });
    return Array.from(this.whole.matchAll(pattern), spanOf);
  }
}

// How many items pass the test, where those that do come first.
export function countWhile(items, test) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

export const overlap = (one, other) => one.start < other.end && other.start < one.end;
