// Going from mention to mention and from case to case. Back returns to the case that was left.
import { go, showsPatients, view } from "./address.js";
import { hasPatients } from "./data.js";
import { current, resultsFor } from "./results.js";

export function select(stop) {
  go({ case: stop.case.id, at: stop.name, pane: "" }, stop.case.id === current().open?.id && !view.pane);
}

export function openCase(one) {
  go({ case: one.id, at: "", pane: "" });
}

// The stop before (-1) or after (1) the selection, or the case's beginning if nothing is selected.
export function nextStop(direction) {
  const { results, open, stop } = current();
  if (!open) return undefined;
  const first = stop ? null : results.firstIn(open);
  if (first && direction > 0) return first;
  const place = results.placeOf(stop ?? first ?? { case: open, start: -1, end: -1, place: -1 });
  const isChosen = Boolean(stop) && results.stops[place] === stop;
  return results.stops[direction < 0 ? place - 1 : place + isChosen];
}

export function nextCase(direction) {
  const { results, open } = current();
  const place = results.cases.indexOf(open);
  if (place >= 0) return results.cases[place + direction];
  const isBeyond = (one) => (one.place - (open?.place ?? -1)) * direction > 0;
  return direction > 0 ? results.cases.find(isBeyond) : results.cases.findLast(isBeyond);
}

export function stepMention(direction) {
  const stop = nextStop(direction);
  if (stop) select(stop);
}

export function stepCase(direction) {
  const one = nextCase(direction);
  if (one) openCase(one);
}

// New filters begin at their first result. Taking the last one away leaves the reader where they are.
export function filterBy(changes, inPlace = false) {
  if (showsPatients()) return go({ ...changes, patient: "" }, inPlace);
  const { open, stop } = current();
  const stays = !resultsFor(changes).isFiltered && !("order" in changes);
  const place = stays ? { case: open?.id ?? "", at: stop?.form ? stop.name : "" } : { case: "", at: "" };
  go({ ...(hasPatients && !view.tab && { tab: "cases" }), ...changes, ...place }, inPlace);
}
