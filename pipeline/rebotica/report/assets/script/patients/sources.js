// Links from a record to the sentences that it rests on.
import { UNFILTERED, addressOf, go, quoteName } from "../address.js";
import { run } from "../data.js";
import { isPlainClick, make } from "../dom.js";
import { inTurn } from "../turns.js";

export function linkTo(place, attributes, ...content) {
  const onclick = (event) => isPlainClick(event) && inTurn(() => go(place));
  return make("a", { href: addressOf(place), onclick, ...attributes }, content);
}

export const placeOfNote = (one, at = "") => ({ ...UNFILTERED, order: "", tab: "cases", pane: "", case: one.id, at });

// A row that no mention decided, such as a drug that a list leaves out, leads to the words that did.
export function sourceLink(row, attributes, ...content) {
  const one = run.byId.get(row.document);
  const alike = one.mentions.filter(({ start, end, ghost }) => start === row.start && end === row.end && !ghost);
  const mention = alike.find((each) => each.role) ?? alike[0];
  const link = linkTo(placeOfNote(one, mention?.name ?? quoteName(row)), attributes, content);
  // Texts are parsed only when they are needed.
  const explain = () => (link.title = mention?.sentence ?? one.text.slice(row.start, row.end));
  link.addEventListener("mouseenter", explain, { once: true });
  return link;
}

// Where a drug is first named, if that began no change.
export function firstSourceOf(drug, notes) {
  const isOfDrug = ({ role, form }) => role === "medication" && form.ingredients.join("+") === drug.name;
  const mention = notes.flatMap((one) => one.mentions).find(isOfDrug);
  return mention ? { document: mention.case.id, start: mention.start, end: mention.end } : drug;
}
