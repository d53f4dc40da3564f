// Moving the two ends of a mention, by words or by letters.
import { fill, make } from "../dom.js";
import { WORD } from "../search.js";
import { dialog, inContext } from "../dialogs.js";

const IS_WORD = new RegExp(WORD);
const IS_ACCENT = /\p{M}/u;
const WIDTH = 90;

export function pickSpan(mention) {
  const { text } = mention.case;
  const span = { start: mention.start, end: mention.end };
  const letterAt = (offset) => text.slice(offset, offset + 1);

  const canStand = (side, offset) => {
    const [before, after] = [letterAt(offset - 1), letterAt(offset)];
    const isInWord = IS_WORD.test(before) && IS_WORD.test(after);
    const inner = side === "start" ? after : before;
    return inner.trim() !== "" && !IS_ACCENT.test(after) && (byLetter.checked || !isInWord);
  };
  const move = (side, direction) => {
    const [least, most] = side === "start" ? [0, span.end - 1] : [span.start + 1, text.length];
    let offset = span[side] + direction;
    while (offset >= least && offset <= most && !canStand(side, offset)) offset += direction;
    if (offset >= least && offset <= most) span[side] = offset;
    show();
  };
  const show = () => fill(preview, [inContext(mention.case, span, WIDTH)]);
  const button = (side, direction) => {
    const name = `Move the ${side} ${direction < 0 ? "left" : "right"}`;
    return make(
      "button",
      { type: "button", "aria-label": name, onclick: () => move(side, direction) },
      direction < 0 ? "←" : "→",
    );
  };
  const byLetter = make("input", { type: "checkbox" });
  const preview = make("p", { class: "preview", "aria-live": "polite" });
  show();

  const onkeydown = (event) => {
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (direction) move(event.shiftKey ? "start" : "end", direction);
    else if (event.key === "l") byLetter.click();
    else return;
    event.preventDefault();
  };
  const key = (name) => make("kbd", {}, name);
  const ends = [
    make("span", {}, "Start ", button("start", -1), button("start", 1), key("Shift+← →")),
    make("span", {}, "End ", button("end", -1), button("end", 1), key("← →")),
    make("label", {}, byLetter, " By letter ", key("l")),
  ];
  return dialog(`Resize “${mention.form.text}”`, (end) => {
    const done = make(
      "button",
      { type: "button", class: "primary", autofocus: true, onclick: () => end({ value: span }) },
      "Save",
    );
    return make("div", { onkeydown }, preview, make("div", { class: "ends" }, ends), make("footer", {}, done));
  });
}
