// Review: the same page, with the means to change it.
import { onView } from "../address.js";
import { run } from "../data.js";
import { byId, changeDetector, make } from "../dom.js";
import { bind, performWith } from "../keys.js";
import { startPage } from "../page.js";
import { current } from "../results.js";
import { count, number } from "../words.js";
import {
  accept,
  add,
  applyToLikes,
  changeCode,
  changeFact,
  changeType,
  finish,
  last,
  remove,
  resize,
} from "./decisions.js";
import { likesOf } from "./likes.js";
import { inTurn, redo, reread, steps, undo } from "./session.js";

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
  resize: [["r"], "decisions", "Resize", "Resize it, to the selected words if they touch it", resize],
  add: [["i"], "decisions", "Add", "Add a mention: the selected words, or ones that you type", add],
  likes: [["l"], "follow-ups", "Like mentions", "Apply the last decision to like mentions", applyToLikes],
  undo: [["u", "Ctrl+z"], "follow-ups", "Undo", "Undo", forgetting(undo)],
  redo: [["U", "Ctrl+Z"], "follow-ups", "Redo", "Redo", forgetting(redo)],
  finish: [["f"], "case-actions", "Finish case", "Finish the case: accept what is left, and go to the next", finish],
};
const decisions = new Set(Object.values(COMMANDS).map((command) => command.at(-1)));
const [isNewRevision, isOtherCase] = [changeDetector(), changeDetector()];

function addCommands() {
  for (const [name, [keys, place, words, help, action]] of Object.entries(COMMANDS)) {
    bind(keys, help, action);
    const attributes = { type: "button", id: `do-${name}`, title: help, onclick: () => inTurn(action) };
    // A press must not take the selection of words away.
    const onmousedown = (event) => event.preventDefault();
    const key = make("kbd", { "aria-hidden": "true" }, keys[0].replace(/[A-Z]/, "⇧$&"));
    byId(place).append(make("button", { ...attributes, onmousedown }, make("span", {}, words), key));
  }
}

function drawReview() {
  const { open, stop } = current();
  const enable = (name, isEnabled) => byId(`do-${name}`).setAttribute("aria-disabled", !isEnabled);
  for (const name of ["accept", "delete", "code", "type", "status", "role", "resize"]) enable(name, stop?.form);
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
  if (isOtherCase(open?.id) && open) inTurn(() => reread(open));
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

performWith((action, event) => {
  // What is typed after "/" is a search, so the box cannot wait its turn. A key that is held down decides only once.
  if (event.key === "/") action();
  else if (!(event.repeat && decisions.has(action))) inTurn(action);
});
addCommands();
startPage();
onView(drawReview);
drawReview();
addEventListener("focus", () => inTurn(() => current().open && reread(current().open)));
