// A note with its marks. They nest, and one that crosses the end of another goes on in a second piece.
import { hueOf } from "./data.js";
import { make } from "./dom.js";
import { ERRORS, factsLine, stateOf } from "./words.js";

const WHOLE_PASSAGES = new Set(["sentence", "section"]);
export const evidenceOf = (mention) => (mention.details.evidence ?? []).filter(([fact]) => !WHOLE_PASSAGES.has(fact));

// Returns the element, each stop's pieces, and for each mention the pieces of its evidence.
export function highlight(one, results, quote = null) {
  const chosen = new Set(results.stopsIn(one));
  const [marks, helpers] = [new Map(), new Map()];
  const spans = [];
  const add = (start, end, create, ...lists) => spans.push({ start, end, create, lists });
  const listFor = (map, key) => map.get(key) ?? map.set(key, []).get(key);
  const evidence = new Map(); // a cue that several mentions share is marked once

  for (const mention of one.mentions) {
    const isFaint = results.isFiltered && !chosen.has(mention);
    const create = () => markOf(mention, isFaint);
    for (const [start, end] of mention.details.fragments ?? [[mention.start, mention.end]]) {
      spans.push({ start, end, create, lists: [listFor(marks, mention)], isMention: true });
    }
    const gold = mention.error === "boundary" && !mention.ghost && mention.details.gold;
    if (gold) add(gold.start, gold.end, () => make("span", { class: "gold-span" }), listFor(helpers, mention));
    for (const [, start, end] of evidenceOf(mention))
      listFor(evidence, `${start} ${end}`).push(listFor(helpers, mention));
  }
  for (const [place, lists] of evidence) {
    add(...place.split(" ").map(Number), () => make("span", { class: "evidence" }), ...lists);
  }
  const hits = new Map([...chosen].filter((stop) => !stop.form).map((hit) => [hit.start, hit]));
  for (const { start, end } of results.search ? one.text.spansOf(results.search.pattern) : []) {
    const lists = hits.has(start) ? [listFor(marks, hits.get(start))] : [];
    add(start, end, () => make("mark", { class: "hit" }), ...lists);
  }

  if (quote) add(quote.start, quote.end, () => make("mark", { class: "hit quote" }));

  const element = nested(one.text, spans);
  const said = new Set(); // nested mentions that end together say their one status once
  for (const mention of one.mentions) {
    const tag = tagOf(mention);
    const isRepeat = said.has(`${mention.end} ${tag}`) && !mention.error && !mention.reviewed;
    said.add(`${mention.end} ${tag}`);
    if (tag && !isRepeat) marks.get(mention).at(-1)?.setAttribute("data-tag", tag);
  }
  return { element, marks, helpers };
}

function nested(text, spans) {
  const starting = new Map();
  const cuts = new Set([0, text.length]);
  for (const span of spans.sort((one, other) => one.start - other.start || other.end - one.end)) {
    span.end = Math.min(span.end, text.length);
    if (span.start >= span.end) continue;
    if (!starting.has(span.start)) starting.set(span.start, []);
    starting.get(span.start).push(span);
    cuts.add(span.start).add(span.end);
  }
  const root = make("div", { class: "text", lang: "es" });
  const open = [];
  const innermost = () => open.at(-1)?.piece ?? root;
  let interrupted = [];
  const ordered = [...cuts].sort((one, other) => one - other);
  for (const [place, end] of ordered.slice(1).entries()) {
    const start = ordered[place];
    const beginning = starting.get(start) ?? [];
    // Evidence or a hit that runs into a mention gives way, so that the mention stays in one piece.
    const mentionEnd = beginning.find((span) => span.isMention)?.end ?? 0;
    const givesWay = (span) => span && !span.isMention && span.end < mentionEnd;
    const yielding = [];
    while (givesWay(open.at(-1)?.span)) yielding.unshift(open.pop().span);
    const opening = [...beginning, ...yielding].sort((one, other) => other.end - one.end);
    for (const span of [...interrupted, ...opening]) {
      const piece = innermost().appendChild(span.create());
      for (const list of span.lists) list.push(piece);
      open.push({ span, piece });
    }
    // A browser breaks no line at a lone carriage return.
    const isBeforeLineFeed = text.slice(end, end + 1) === "\n";
    innermost().append(text.slice(start, end).replace(isBeforeLineFeed ? /\r(?!\n|$)/g : /\r(?!\n)/g, "\n"));
    const firstEnded = open.findIndex(({ span }) => span.end <= end);
    const closed = firstEnded < 0 ? [] : open.splice(firstEnded);
    interrupted = closed.map(({ span }) => span).filter((span) => span.end > end);
  }
  return root;
}

function markOf(mention, isFaint) {
  const { form } = mention;
  const classes = { mention: true, faint: isFaint, ghost: mention.ghost, uncoded: form.why };
  return make("mark", {
    class: Object.keys(classes)
      .filter((name) => classes[name])
      .join(" "),
    hue: hueOf(form.label),
    title: [form.label, form.concept?.name, form.code, tagOf(mention), factsLine(mention)].filter(Boolean).join("\n"),
    "data-status": mention.status,
    "data-role": mention.role === "allergen" && mention.role,
    "data-error": mention.error,
  });
}

// Words beside the mark say what its look says, for those who cannot tell looks or colours apart.
function tagOf(mention) {
  const { error, reviewed } = mention;
  const tags = [stateOf(mention), error && (ERRORS[error]?.tag ?? error), reviewed && "✓"];
  return tags.filter(Boolean).join(" · ");
}
