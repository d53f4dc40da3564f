// Applying a decision to like mentions: those with the same words and type. They are shown first.
import { run } from "../data.js";
import { make } from "../dom.js";
import { patternOf } from "../search.js";
import { fold, overlap } from "../text.js";
import { WHY_NO_CODE, count, number, spoken } from "../words.js";
import { dialog, inContext } from "../dialogs.js";

const MOST_SHOWN = 500;
// Up to this length, letter case tells substances apart: Co and CO.
const SYMBOL_LENGTH = 3;

const spelling = (words) => (words.length <= SYMBOL_LENGTH ? words : fold(words));

// A decision is an `edit`, the `mention` that it was made on or the case that it was added to, and its `words`.
// Each like is a case, a span and the edit that it would get.
export function likesOf({ edit, mention, addedTo }) {
  if (addedTo) return unmarkedPlaces(addedTo.text.slice(edit.start, edit.end), edit);
  const wanted = spelling(mention.form.text);
  const isLike = (form) => form.label === mention.form.label && spelling(form.text) === wanted;
  const forms = new Set([...run.forms.values()].filter(isLike));
  const likes = [];
  for (const one of run.cases) {
    for (const other of one.mentions) {
      const isSame = one.id === mention.case.id && other.start === mention.start && other.end === mention.end;
      const own = forms.has(other.form) && !isSame && editFor(other, edit, mention);
      if (own)
        likes.push({
          case: one,
          start: own.start ?? other.start,
          end: own.end ?? other.end,
          edit: own,
          mention: other,
        });
    }
  }
  return likes;
}

// Nothing, where the decision would not change the mention or does not fit it.
function editFor(other, edit, decided) {
  const own = { ...edit, key: other.details.key };
  if (edit.action === "accept") {
    const isAlike =
      other.form.code === decided.form.code && other.status === decided.status && other.role === decided.role;
    return isAlike && !other.reviewed && own;
  }
  // A dose or a reason belongs to one sentence, so only a CIE-10 code is copied to like mentions.
  if (edit.action === "facts")
    return Object.keys(edit.cells).join() === "cie10" && other.form.cie10 !== edit.cells.cie10 && own;
  if (edit.action === "code") return other.form.code !== edit.value && own;
  if (edit.action === "status" || edit.action === "role") return (other[edit.action] ?? "") !== edit.value && own;
  if (edit.action === "type") return !isTaken(other.case, other, edit.value) && own;
  if (edit.action !== "resize") return own;
  const moved = { start: other.start + edit.start - decided.start, end: other.end + edit.end - decided.end };
  const isSameWords =
    fold(other.case.text.slice(moved.start, moved.end)) === fold(decided.case.text.slice(edit.start, edit.end));
  const fits = moved.start >= 0 && moved.end <= other.case.text.length && isSameWords;
  return fits && !isTaken(other.case, moved, other.form.label) && { ...own, ...moved };
}

function isTaken(one, { start, end }, label) {
  return one.mentions.some((mention) => mention.start === start && mention.end === end && mention.form.label === label);
}

function unmarkedPlaces(words, edit) {
  const pattern = patternOf(words);
  return run.cases.flatMap((one) => {
    if (one.wholeText.search(pattern) < 0) return [];
    const isFree = (span) =>
      !one.mentions.some((mention) => mention.form.label === edit.label && overlap(mention, span));
    const isSpeltAlike = (span) => spelling(one.text.slice(span.start, span.end)) === spelling(words);
    const spans = one.text.spansOf(pattern).filter((span) => isFree(span) && isSpeltAlike(span));
    return spans.map((span) => ({ case: one, ...span, edit: { ...edit, ...span } }));
  });
}

// Gives the likes that are left ticked. What someone has already decided, or written about, begins unticked.
export function pickLikes(decision, likes) {
  const isSettled = ({ mention, case: one }) => Boolean(mention?.reviewed || mention?.details.foreign || one.finished);
  const shown = [...likes].sort((like, other) => isSettled(like) - isSettled(other)).slice(0, MOST_SHOWN);
  const boxes = shown.map((like) => make("input", { type: "checkbox", checked: !isSettled(like) }));
  const ticked = () => shown.filter((_, place) => boxes[place].checked);
  const lines = shown.map((like, place) => {
    const words = make("span", {}, inContext(like.case, like), make("small", {}, aside(like)));
    return make("li", {}, make("label", {}, boxes[place], words));
  });
  return dialog(`The same for like mentions? ${decision.words}`, (end) => {
    const apply = make("button", { type: "button", class: "primary", autofocus: true, onclick: () => end(ticked()) });
    const recount = () => (apply.textContent = `Apply to ${count(ticked().length, "mention")}`);
    const tickAll = (isTicked) => () => {
      for (const box of boxes) box.checked = isTicked;
      recount();
    };
    const onkeydown = (event) => {
      const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (move) boxes[Math.max(boxes.indexOf(event.target) + move, 0)]?.focus();
      else if (event.key === "Enter" && boxes.includes(event.target)) apply.click();
      else return;
      event.preventDefault();
    };
    recount();
    const rest =
      likes.length > shown.length &&
      `The first ${number(shown.length)} of ${number(likes.length)}. Apply again for the rest.`;
    const [all, none] = [true, false].map((to) =>
      make("button", { type: "button", onclick: tickAll(to) }, to ? "Tick all" : "Tick none"),
    );
    const footer = make("footer", {}, make("small", {}, rest), all, none, apply);
    return make("div", { class: "likes", onkeydown, onchange: recount }, make("ul", {}, lines), footer);
  });
}

function aside({ case: one, mention }) {
  if (!mention) return [one.id, one.finished && "finished"].filter(Boolean).join(" · ");
  const { form, status, role, reviewed, details } = mention;
  const code = form.why ? WHY_NO_CODE[form.why].short : `${form.concept.name} ${form.code}`;
  const notes = [
    one.id,
    code,
    status && spoken(status),
    role,
    reviewed && `✓ ${reviewed}`,
    details.foreign && "has other lines",
  ];
  return notes.filter(Boolean).join(" · ");
}
