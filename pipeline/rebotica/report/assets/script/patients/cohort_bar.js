// The cohort's conditions above the panes, and the dialogs that add one.
import { view } from "../address.js";
import { records } from "../data.js";
import { dialog, optionLine, pick } from "../dialogs.js";
import { byId, changeDetector, fill, make } from "../dom.js";
import { count, unitOf } from "../words.js";
import { criteria, setCriteria } from "./cohort.js";
import { KINDS, conditionInWords, conditionsFor, holds } from "./conditions.js";

const MOST_OPTIONS = 60;
const needsDrawing = changeDetector();
const button = (words, onclick, attributes) => make("button", { type: "button", onclick, ...attributes }, words);

export function drawCohortBar() {
  if (!needsDrawing(view.cohort)) return;
  const [all, bar] = [criteria(), byId("cohort")];
  const hadFocus = bar.contains(document.activeElement);
  const add = button(all.length ? "and…" : "Choose patients…", () => addTo(all.length), { id: "add-criterion" });
  const clear = all.length > 0 && button("Clear", () => setCriteria([]), { class: "link" });
  fill(bar, [all.map((criterion, place) => [place > 0 && joiner("and"), criterionPart(criterion, place)]), add, clear]);
  if (hadFocus) add.focus();
}

const joiner = (word) => make("span", { class: "joiner" }, word);

function criterionPart(criterion, place) {
  const chips = criterion.map((condition, number) => {
    const replace = (...others) => setCriteria(criteria().with(place, criterion.toSpliced(number, 1, ...others)));
    const words = conditionInWords(condition);
    const negation = { class: "not", "aria-pressed": String(Boolean(condition.not)), title: "Choose those without it" };
    const chip = make(
      "span",
      { class: "condition" },
      button("not", () => replace({ ...condition, not: !condition.not || undefined }), negation),
      make("span", { title: words }, words),
      button("×", () => replace(), { "aria-label": `Remove: ${words}` }),
    );
    return [number > 0 && joiner("or"), chip];
  });
  const widen = button("or…", () => addTo(place), { class: "link or" });
  return make("span", { class: "criterion" }, chips, widen);
}

async function addTo(place) {
  const hint = "A drug or its class, a diagnosis, a test, or an ATC or CIE-10 code";
  const empty = "Type a name, such as anticoagulante, insuficiencia cardíaca or creatinina.";
  const picked = (await pick("Choose patients by", optionsFor, { hint, empty }))?.value;
  const condition = picked && KINDS[picked.kind].table === "results" ? await withRange(picked) : picked;
  if (!condition) return;
  const all = criteria();
  all[place] = [...(all[place] ?? []), condition];
  setCriteria(all);
}

function optionsFor(typed) {
  const found = typed.trim() ? conditionsFor(typed).slice(0, MOST_OPTIONS) : [];
  return found.map(({ condition }) => {
    const patients = [...records().values()].filter((record) => holds(record, condition)).length;
    const detail = Array.isArray(condition.key)
      ? condition.key.join(" ")
      : [condition.loinc, unitOf(condition.unit)].filter(Boolean).join(" · ");
    const name = [make("span", { class: "quiet" }, KINDS[condition.kind].words), " ", condition.name];
    return {
      value: condition,
      content: optionLine(name, [detail, count(patients, "patient")].filter(Boolean).join(" · ")),
    };
  });
}

function withRange(condition) {
  const number = { inputmode: "decimal", pattern: "\\s*-?\\d+([.,]\\d+)?\\s*", title: "A number, such as 1.5" };
  const [min, max] = [make("input", { ...number, autofocus: true }), make("input", number)];
  const valueOf = (input) => (input.value.trim() ? Number(input.value.replace(",", ".")) : undefined);
  const oninput = () => max.setCustomValidity(valueOf(max) < valueOf(min) ? "This is below the lower end." : "");
  const field = (words, input) => make("label", {}, make("span", {}, words), input, unitOf(condition.unit));
  return dialog(`The range of ${condition.name}`, (end) => {
    const onsubmit = (event) => {
      event.preventDefault();
      end({ ...condition, min: valueOf(min), max: valueOf(max) });
    };
    const note = make("small", {}, "Both ends count. Leave one empty for no limit.");
    const footer = make("footer", {}, note, make("button", { class: "primary" }, "Add"));
    return make("form", { class: "fields", onsubmit, oninput }, field("At least", min), field("At most", max), footer);
  });
}
