// The run, as bundle.py writes it. Texts and details stay unparsed until they are needed.
import { byId } from "./dom.js";
import { NoteText } from "./text.js";

const block = (id) => JSON.parse(byId(id).textContent);
const parts = new Map();

export const NO_CONCEPT = "<null>";
export const settings = block("settings");
export const types = new Map(settings.types.map((type) => [type.name, type]));
export const hueOf = (label) => types.get(label)?.hue ?? 0;
// `revision` rises whenever a case is replaced.
export const run = { cases: [], byId: new Map(), forms: new Map(), concepts: new Map(), cie10: new Map(), revision: 0 };
const OF_ONE_ROW = settings.facts.filter(({ name, source }) => ["words", "number"].includes(source) || name === "loinc");
const WITHOUT_DETAILS = Object.fromEntries(OF_ONE_ROW.map(({ name }) => [name, undefined]));
let recordsById = null;
let notesByPatient = null;

export const records = () => (recordsById ??= new Map(block("records").map((record) => [record.id, record])));

// A patient's cases, in order of time.
export function notesOf(patient) {
  const moment = (one) => one.date + (one.time ?? "");
  notesByPatient ??= Map.groupBy(
    run.cases.filter((one) => one.patient && one.date),
    (one) => one.patient,
  );
  return (notesByPatient.get(patient) ?? []).toSorted((one, other) => moment(one).localeCompare(moment(other)));
}

function stored(name, place) {
  const id = `${name}-${Math.floor(place / settings.casesAPart)}`;
  if (!parts.has(id)) parts.set(id, block(id));
  return parts.get(id)[place % settings.casesAPart];
}

class Mention {
  constructor(owner, place, [start, end, form, brief], forms) {
    this.case = owner;
    this.place = place;
    this.start = start;
    this.end = end;
    this.form = forms[form];
    this.status = brief?.status;
    this.role = brief?.role;
    this.qualifier = brief?.qualifier;
    this.certainty = this.form.certainty;
    this.error = brief?.error;
    this.reviewed = brief?.reviewed;
    this.ghost = brief?.ghost; // stands for an error, and is no mention of the run
  }

  get details() {
    return this.case.details[this.place];
  }

  get sentence() {
    const [, start, end] = this.details.evidence?.find(([fact]) => fact === "sentence") ?? [];
    return end && this.case.text.slice(start, end).replace(/\s+/g, " ").trim();
  }

  // Its facts by the names of their columns: one row, and one more for each further value or step.
  get rows() {
    const { role, status, qualifier, sentence, form, details } = this;
    const mapped = { ingredients: form.ingredients.join("+"), atc: form.atc.join("+"), cie10: form.cie10 };
    const first = { role, status, qualifier, sentence, ...mapped, ...details.facts };
    return [first, ...(details.series ?? []).map((cells) => ({ ...first, ...WITHOUT_DETAILS, ...cells }))];
  }

  // Its name in an address. Mentions that are alike in span and type are told apart by their place.
  get name() {
    const before = this.case.mentions[this.place - 1];
    const isRepeat = before?.start === this.start && before.end === this.end && before.form.label === this.form.label;
    return nameOf(this.start, this.end, this.form.label) + (isRepeat ? `~${this.place}` : "");
  }

  // The gold mention or the found one of its error.
  side(name) {
    const side = this.details[name];
    return side && { ...side, form: this.case.forms[side.form] };
  }
}

class Case {
  constructor({ mentions, ...about }, place, forms) {
    Object.assign(this, about);
    this.place = place;
    this.forms = forms;
    this.mentions = mentions.map((row, number) => new Mention(this, number, row, forms));
  }

  get wholeText() {
    return this.newText ?? stored("texts", this.place);
  }

  get text() {
    return (this.indexedText ??= new NoteText(this.wholeText));
  }

  get details() {
    return this.newDetails ?? stored("details", this.place);
  }
}

export const nameOf = (start, end, label) => `${start}-${end}-${label}`;

export function absorb(bundle) {
  for (const [code, about] of Object.entries(bundle.concepts)) {
    if (!run.concepts.has(code)) run.concepts.set(code, { code, ...about });
  }
  for (const [code, name] of Object.entries(bundle.cie10)) run.cie10.set(code, name);
  for (const record of bundle.records ?? []) records().set(record.id, record);
  notesByPatient = null;
  const forms = bundle.forms.map(formOf);
  bundle.cases.forEach((about, number) => {
    const place = run.byId.get(about.id)?.place ?? run.cases.length;
    const fresh = new Case(about, place, forms);
    fresh.newText = bundle.texts?.[number];
    fresh.newDetails = bundle.details?.[number];
    if (run.cases[place]) keepCertainties(run.cases[place], fresh);
    run.cases[place] = fresh;
    run.byId.set(fresh.id, fresh);
  });
  run.revision += 1;
}

// A corrected mention keeps its place under "Least certain first", so that the queue goes on from there.
function keepCertainties(old, fresh) {
  const earlier = new Map(old.mentions.map((mention) => [mention.details.key, mention]));
  for (const mention of fresh.mentions) {
    const known = earlier.get(mention.details.key);
    mention.certainty = known?.certainty ?? (mention.reviewed ? 0 : mention.certainty);
  }
}

function formOf(fields) {
  const [label, text, code, confidence, why, closest, ingredients, atc, atcOfParts, cie10] = fields;
  const key = fields.join("\t");
  if (!run.forms.has(key)) {
    const concepts = { concept: run.concepts.get(code), closest: run.concepts.get(closest) };
    if (concepts.concept) concepts.concept.spelling ??= text;
    // A code that the model would not give is in doubt. A mention that is never coded is not.
    const certainty = why === "unclear" ? 1 : (confidence ?? 0);
    run.forms.set(key, {
      label,
      text,
      code,
      confidence,
      certainty,
      why,
      ingredients,
      atc,
      atcOfParts,
      cie10,
      ...concepts,
    });
  }
  return run.forms.get(key);
}

absorb(block("index"));

const has = (fact) => run.cases.some((one) => one.mentions.some((mention) => mention[fact]));
export const hasPatients = run.cases.some((one) => one.patient && one.date);
export const hasFacts = has("status") || has("role");
