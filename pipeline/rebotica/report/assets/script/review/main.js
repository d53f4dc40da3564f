// Review: the same page, with the means to change it.
import { go, onView, view } from "../address.js";
import { run } from "../data.js";
import { byId, changeDetector, make } from "../dom.js";
import { bind } from "../keys.js";
import { notify } from "../notices.js";
import { startPage } from "../page.js";
import { current } from "../results.js";
import { inTurn } from "../turns.js";
import { count, number } from "../words.js";
import {
  accept,
  add,
  applyToLikes,
  changeCells,
  changeCie10,
  changeCode,
  changeFact,
  changeType,
  finish,
  hasCie10,
  last,
  remove,
  resize,
} from "./decisions.js";
import { likesOf } from "./likes.js";
import { redo, reread, steps, undo } from "./session.js";

const forgetting = (action) => () => {
  last.decision = null;
  return action();
};

// Keys, the button's place and words, what the list of keys says, and the action.
const COMMANDS = {
  accept: [["a"], "decisions", "Accept", "Accept the mention, and go on", accept],
  delete: [["d", "Delete"], "decisions", "Delete", "Delete the mention, and go on", remove],
  code: [["c"], "decisions", "Code", "Pick its code", changeCode],
  type: [["t"], "decisions", "Type", "Change its type", changeType],
  status: [["s"], "decisions", "Status", "Change its status", changeFact("status")],
  role: [["o"], "decisions", "Role", "Change its role", changeFact("role")],
  facts: [["e"], "decisions", "Facts", "Edit its dose, result, qualifier, reason and other facts", changeCells],
  cie10: [["x"], "decisions", "CIE-10", "Pick its CIE-10 code", changeCie10],
  resize: [["r"], "decisions", "Resize", "Resize it, to the selected words if they touch it", resize],
  add: [["i"], "decisions", "Add", "Add a mention: the selected words, or ones that you type", add],
  likes: [["l"], "follow-ups", "Like mentions", "Apply the last decision to like mentions", applyToLikes],
  undo: [["u", "Ctrl+z"], "follow-ups", "Undo", "Undo", forgetting(undo)],
  redo: [["U", "Ctrl+Z"], "follow-ups", "Redo", "Redo", forgetting(redo)],
  finish: [["f"], "case-actions", "Finish case", "Finish the case: accept what is left, and go to the next", finish],
};
const [isNewRevision, isOtherCase] = [changeDetector(), changeDetector()];

// These move on to something that the reviewer has not seen, so a double press or click counts as one.
const ONCE_AT_A_TIME = ["delete", "finish"];
const MILLISECONDS_TO_LOOK = 500;

function onceAtATime() {
  let ended = -Infinity;
  return (action) => {
    const pressed = performance.now();
    inTurn(async () => {
      if (pressed < ended + MILLISECONDS_TO_LOOK) return notify("A second press so soon is ignored.");
      const revision = run.revision;
      await action();
      if (run.revision !== revision) ended = performance.now();
    });
  };
}

function addCommands() {
  for (const [name, [keys, place, words, help, action]] of Object.entries(COMMANDS)) {
    const perform = ONCE_AT_A_TIME.includes(name) ? onceAtATime() : inTurn;
    bind(keys, help, action, { repeats: false, perform });
    const attributes = { type: "button", id: `do-${name}`, title: help, onclick: () => perform(action) };
    // A press must not take the selection of words away.
    const onmousedown = (event) => event.preventDefault();
    const key = make("kbd", { "aria-hidden": "true" }, keys[0].replace(/[A-Z]/, "⇧$&"));
    byId(place).append(make("button", { ...attributes, onmousedown }, make("span", {}, words), key));
  }
}

function drawReview() {
  const { open, stop } = current();
  const enable = (name, isEnabled) => byId(`do-${name}`).setAttribute("aria-disabled", !isEnabled);
  for (const name of ["accept", "delete", "code", "type", "status", "role", "facts", "resize"])
    enable(name, stop?.form);
  enable("cie10", hasCie10(stop));
  for (const name of ["add", "finish"]) enable(name, open);
  for (const name of ["undo", "redo"]) enable(name, steps[name].length);
  byId("do-finish").firstChild.textContent = open?.finished ? "✓ Reopen case" : "Finish case";
  if (isNewRevision(run.revision, last.decision)) {
    const likes = last.decision ? likesOf(last.decision).length : 0;
    enable("likes", likes);
    byId("do-likes").firstChild.textContent = likes ? `Same for ${count(likes, "like mention")}…` : "Like mentions";
    drawProgress();
  }
  const isAllReviewed = Boolean(open && !open.finished) && open.mentions.every((mention) => mention.reviewed);
  byId("do-finish").classList.toggle("primary", isAllReviewed);
  if (isOtherCase(open?.id) && open) reread(open);
}

function drawProgress() {
  let [mentions, reviewed, finished] = [0, 0, 0];
  for (const one of run.cases) {
    mentions += one.mentions.length;
    finished += Boolean(one.finished);
    for (const mention of one.mentions) reviewed += Boolean(mention.reviewed);
  }
  Object.assign(byId("progress"), { max: mentions || 1, value: reviewed });
  const ofCases = `${number(finished)} of ${count(run.cases.length, "case")} finished`;
  byId("progress-words").textContent = `${number(reviewed)} of ${count(mentions, "mention")} reviewed · ${ofCases}`;
}

addCommands();
startPage();
onView(drawReview);
// A mention that was corrected is no longer among the least certain, so a reopened queue does not begin at it.
if (view.order && current().stop?.reviewed) go({ case: "", at: "" }, true);
drawReview();
addEventListener("focus", () => current().open && reread(current().open));
