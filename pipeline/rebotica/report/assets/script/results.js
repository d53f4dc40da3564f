// What the filters choose. A mention must meet all of them at once, and a case is chosen through its mentions.
// A "stop" is where Next and Previous halt: a chosen mention, or searched words outside any.
import { FILTERS, MENTION_FILTERS, showsPatients, view } from "./address.js";
import { run, settings } from "./data.js";
import { changeDetector } from "./dom.js";
import { searchFor } from "./search.js";
import { countWhile, overlap } from "./text.js";

const TESTS = {
  type: (mention, wanted) => mention.form.label === wanted,
  code: ({ form }, wanted) => (wanted === "coded" ? !form.why : wanted === "none" ? form.why : form.why === wanted),
  status: ({ status }, wanted) => (wanted === "not_present" ? status && status !== "present" : status === wanted),
  role: (mention, wanted) => mention.role === wanted,
  error: ({ error }, wanted) => (wanted === "any" ? error : error === wanted),
  reviewed: ({ reviewed }, wanted) => (wanted === "no" ? !reviewed : wanted === "yes" ? reviewed : reviewed === wanted),
  concept: (mention, wanted) => mention.form.code === wanted,
};

class Hit {
  constructor(owner, { start, end }) {
    this.case = owner;
    this.start = start;
    this.end = end;
    this.place = -1;
  }

  get name() {
    return `${this.start}-${this.end}`;
  }
}

const inText = (one, other) =>
  one.case.place - other.case.place || one.start - other.start || other.end - one.end || one.place - other.place;
const certaintyOf = (stop) => stop.certainty ?? 1;
const byCertainty = (one, other) => certaintyOf(one) - certaintyOf(other) || inText(one, other);

class Results {
  constructor(asked, search, withGhosts = Boolean(asked.error)) {
    this.search = search;
    this.isFiltered = Boolean(search) || MENTION_FILTERS.some((name) => asked[name]);
    this.tests = MENTION_FILTERS.filter((name) => asked[name]).map((name) => (m) => TESTS[name](m, asked[name]));
    // A missed mention is counted only where errors are asked for, so that totals are the run's.
    this.chosen = (mention) => (withGhosts || !mention.ghost) && this.tests.every((test) => test(mention));
    this.compare = asked.order === "doubt" ? byCertainty : inText;
    this.byCase = new Map();
    this.stops = [];
    for (const one of run.cases) this.add(one);
    this.cases = [...this.byCase.keys()];
    if (this.compare === byCertainty) this.putDoubtfulFirst();
    this.mentions = this.stops.filter((stop) => stop.form);
  }

  add(one) {
    const { search } = this;
    const isNamed = !search || search.named.has(one);
    const hasWords = isNamed || search.inText.has(one);
    // Words that name no mention, such as "embarazo", choose the cases in which the other filters look.
    const takesAll = isNamed || (hasWords && this.tests.length > 0 && search.forms.size === 0);
    let stops = one.mentions.filter((mention) => (takesAll || search.forms.has(mention.form)) && this.chosen(mention));
    if (!isNamed && hasWords && this.tests.length === 0) stops = withHits(one, stops, search.pattern);
    if (stops.length || (hasWords && this.tests.length === 0)) this.byCase.set(one, stops);
    for (const stop of stops) this.stops.push(stop);
  }

  putDoubtfulFirst() {
    this.stops.sort(byCertainty);
    this.cases = [...new Set([...this.stops.map((stop) => stop.case), ...this.cases])];
  }

  stopsIn(one) {
    return this.byCase.get(one) ?? [];
  }

  // Where a reader of the case begins.
  firstIn(one) {
    const stops = this.stopsIn(one);
    const open = stops.filter((stop) => !stop.reviewed);
    const earlier = (best, stop) => (this.compare(stop, best) < 0 ? stop : best);
    return stops.length ? (open.length ? open : stops).reduce(earlier) : null;
  }

  // The stop's place among all or, if it is not chosen, the place that it would have.
  placeOf(stop) {
    return countWhile(this.stops, (other) => this.compare(other, stop) < 0);
  }
}

function withHits(one, mentions, pattern) {
  const hits = [];
  let next = 0;
  for (const span of one.text.spansOf(pattern)) {
    while (mentions[next]?.end <= span.start) next += 1;
    if (!(mentions[next] && overlap(mentions[next], span))) hits.push(new Hit(one, span));
  }
  return mentions.length ? [...mentions, ...hits].sort(inText) : hits;
}

const [searchChanged, filtersChanged] = [changeDetector(), changeDetector()];
let search = null;
let latest = null;

export function resultsFor(changes = {}) {
  const asked = { ...view, ...changes };
  if (searchChanged(asked.search, run.revision)) search = searchFor(asked.search);
  if (filtersChanged(run.revision, asked.order, ...FILTERS.map((name) => asked[name]))) {
    latest = new Results(asked, search);
  }
  return latest;
}

// The concept table lists the alternatives to the chosen concept too.
export function resultsOfAnyConcept() {
  const results = resultsFor();
  return view.concept ? new Results({ ...view, concept: "", order: "" }, search) : results;
}

// A saved table has the missed mentions too, so that its errors are those that the page counts.
export function resultsWithErrors() {
  const results = resultsFor();
  return settings.gold ? new Results(view, search, true) : results;
}

// What is on show: the results, the open case, and the selected stop.
export function current() {
  const results = resultsFor();
  if (showsPatients()) return { results, open: null, stop: null };
  const open = run.byId.get(view.case) ?? (view.case ? null : firstCase(results));
  if (!open) return { results, open: null, stop: null };
  const isSelected = (stop) => stop.name === view.at;
  const named = view.at && (open.mentions.find(isSelected) ?? results.stopsIn(open).find(isSelected));
  // Someone who only reads begins at the top of the case.
  const opensOnStop = results.isFiltered || view.order || settings.token;
  return { results, open, stop: named || (opensOnStop && !view.at ? results.firstIn(open) : null) };
}

function firstCase(results) {
  if (view.order) return (results.stops.find((stop) => !stop.reviewed) ?? results.stops[0])?.case ?? results.cases[0];
  return results.cases.find((one) => !one.finished) ?? results.cases[0];
}
