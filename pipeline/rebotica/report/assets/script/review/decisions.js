// What a reviewer can decide. Each decision is one save, and one step to undo.
import { go, redraw, view } from "../address.js";
import { nameOf, settings, types } from "../data.js";
import { confirmation } from "../dialogs.js";
import { make } from "../dom.js";
import { nextCase } from "../moves.js";
import { selectedSpan } from "../note_pane.js";
import { notify } from "../notices.js";
import { current } from "../results.js";
import { count, factName, spoken } from "../words.js";
import { pickCie10, pickCode, pickCodeAgain, pickFact, pickType, pickWords } from "./choices.js";
import { editFacts } from "./facts_form.js";
import { likesOf, pickLikes } from "./likes.js";
import { pickSpan } from "./resize.js";
import { save } from "./session.js";

export const last = { decision: null, addedType: undefined };

const onMention = (decide) => () => {
  const { stop } = current();
  return stop?.form ? decide(stop) : notify("Choose a mention first.");
};

export const accept = onMention((mention) =>
  decide(mention, { action: "accept" }, `Accepted “${mention.form.text}”`, onward()),
);

export const remove = onMention(async (mention) => {
  const { foreign } = mention.details;
  if (foreign) {
    const why = make(
      "p",
      {},
      "These lines of the file refer to it, and would be removed with it. Undo brings them back.",
    );
    const content = [why, make("pre", {}, foreign.join("\n"))];
    if (!(await confirmation(`Delete “${mention.form.text}”?`, content, "Delete"))) return;
  }
  await decide(mention, { action: "delete" }, `Deleted “${mention.form.text}”`, onward());
});

export const changeType = onMention(async (mention) => {
  const { text, label } = mention.form;
  const choice = await pickType(text, label);
  if (!choice || choice.value === label) return;
  const isOtherLayer = types.get(label)?.layer !== types.get(choice.value).layer;
  const code = isOtherLayer ? await pickCodeAgain(mention.form, text, choice.value) : {};
  if (!code) return;
  const place = placeOf(mention.case, mention, choice.value);
  await decide(mention, { action: "type", ...choice, code: code.value }, `Made “${text}” ${choice.value}`, place);
});

export const changeFact = (fact) =>
  onMention(async (mention) => {
    const choice = await pickFact(fact, mention);
    if (!choice) return;
    const words = `Set the ${fact} of “${mention.form.text}” to ${spoken(choice.value) || "unsure"}`;
    await decide(mention, { action: fact, ...choice }, words);
  });

export const changeCells = onMention(async (mention) => {
  const choice = await editFacts(mention);
  if (!choice) return;
  const names = Object.keys(choice.cells).map((name) => factName(name).toLowerCase());
  await decide(mention, { action: "facts", ...choice }, `Changed the ${names.join(", ")} of “${mention.form.text}”`);
});

export const hasCie10 = (mention) => types.get(mention?.form?.label)?.kind === "finding";

export const changeCie10 = onMention(async (mention) => {
  if (!hasCie10(mention)) return notify("Only a disease or a symptom has a CIE-10 code.");
  const choice = await pickCie10(mention.form);
  if (!choice) return;
  const words = `Set the CIE-10 code of “${mention.form.text}” to ${(choice.value ?? "automatic") || "none"}`;
  await decide(mention, { action: "facts", cells: { cie10: choice.value } }, words);
});

export const changeCode = onMention(async (mention) => {
  const { text, label, code } = mention.form;
  const choice = await pickCode(text, label, code || undefined);
  if (choice) await decide(mention, { action: "code", ...choice }, `Gave “${text}” ${choice.value || "no code"}`);
});

export const resize = onMention(async (mention) => {
  const selected = selectedSpan();
  const isNear = selected && selected.start <= mention.end && mention.start <= selected.end;
  const span = isNear ? selected : (await pickSpan(mention))?.value;
  if (!span || (span.start === mention.start && span.end === mention.end)) return;
  const { text, label } = mention.form;
  const resized = mention.case.text.slice(span.start, span.end);
  const code = await pickCodeAgain(mention.form, resized, label);
  if (!code) return;
  const edit = { action: "resize", ...span, code: code.value };
  await decide(mention, edit, `Resized “${text}” to “${resized}”`, placeOf(mention.case, span, label));
});

export async function add() {
  const { open } = current();
  const span = open && (selectedSpan() ?? (await pickWords(open))?.value);
  if (!span) return;
  const text = open.text.slice(span.start, span.end);
  const type = await pickType(text, last.addedType ?? settings.types.find(({ kind }) => kind === "substance")?.name);
  const code = type && (await pickCode(text, type.value));
  if (!code) return;
  last.addedType = type.value;
  const edit = { action: "add", ...span, label: type.value, value: code.value };
  await record(
    open,
    { edit, addedTo: open, words: `Added “${text}” as ${type.value}` },
    placeOf(open, span, type.value),
  );
}

export async function finish() {
  const { open } = current();
  if (!open) return;
  const next = open.finished ? open : (nextCase(1) ?? open);
  const [action, verb] = open.finished ? ["reopen", "Reopened"] : ["finish", "Finished"];
  if (!(await save(new Map([[open, [{ action }]]]), `${verb} ${open.id}`))) return;
  last.decision = null;
  // Under "Least certain first", the queue goes on at its first mention that is still to review.
  go({ case: view.order && !open.finished ? "" : next.id, at: "" }, next === open);
}

export async function applyToLikes() {
  const { decision } = last;
  const likes = decision ? likesOf(decision) : [];
  if (!likes.length) return notify(decision ? "No other mention is like it." : "Decide on one mention first.");
  const chosen = await pickLikes(decision, likes);
  if (!chosen?.length) return;
  const editsByCase = new Map();
  for (const like of chosen) editsByCase.set(like.case, [...(editsByCase.get(like.case) ?? []), like.edit]);
  const before = current();
  const goesOn = chosen.some((like) => like.mention === before.stop);
  const place = onward((stop) => chosen.some((like) => like.mention === stop));
  if (!(await save(editsByCase, `${decision.words}: the same for ${count(chosen.length, "like mention")}`))) return;
  if (goesOn) go(place, place.case === before.open.id);
  else redraw();
}

function decide(mention, edit, words, place = { case: mention.case.id, at: mention.name }) {
  return record(mention.case, { edit: { ...edit, key: mention.details.key }, mention, words }, place);
}

async function record(one, decision, place) {
  if (!(await save(new Map([[one, [decision.edit]]]), decision.words))) return;
  last.decision = decision;
  getSelection().removeAllRanges();
  go(place, place.case === one.id);
}

const placeOf = (one, { start, end }, label) => ({ case: one.id, at: nameOf(start, end, label) });

// The next chosen mention that is still to review or, if there is none, the same place.
// Someone who reads whole cases stays in this one, to look for what was missed and finish it.
function onward(isDecided = () => false) {
  const { results, open, stop } = current();
  if (!stop) return { case: open?.id ?? "", at: "" };
  const isOpen = (other) => other.form && !other.reviewed && other !== stop && !isDecided(other);
  const staysInCase = !results.isFiltered && !view.order;
  const ahead = staysInCase ? open.mentions.slice(stop.place) : results.stops.slice(results.placeOf(stop));
  const next = ahead.find(isOpen) ?? (staysInCase ? open.mentions : results.stops).find(isOpen) ?? stop;
  return { case: next.case.id, at: nameOf(next.start, next.end, next.form?.label) };
}
