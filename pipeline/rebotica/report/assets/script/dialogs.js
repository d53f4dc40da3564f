// Dialogs. Each gives a promise of the choice, or of null if it is cancelled.
import { byId, fill, make, reveal } from "./dom.js";
import { dropWaiting } from "./turns.js";

const CONTEXT = 36;
const PAUSE_MILLISECONDS = 120;

// `build` is given a function that ends the dialog with a choice, and returns the content.
export function dialog(title, build) {
  dropWaiting();
  return new Promise((resolve) => {
    const end = (choice) => {
      element.close();
      element.remove();
      resolve(choice);
    };
    const cancel = make("button", { type: "button", class: "close", onclick: () => end(null) }, "Cancel");
    const heading = make("header", {}, make("h2", { id: "dialog-title" }, title), cancel);
    const element = make(
      "dialog",
      { "aria-labelledby": "dialog-title", oncancel: () => end(null) },
      heading,
      build(end),
    );
    document.body.append(element);
    element.showModal();
    element.querySelector("input[autofocus]")?.select();
  });
}

export function confirmation(title, content, verb) {
  const button = (end) =>
    make("button", { type: "button", class: "primary", autofocus: true, onclick: () => end(true) }, verb);
  return dialog(title, (end) => [content, make("footer", {}, button(end))]);
}

// A line of a list: a name, something short beside it, and perhaps a quieter line below the name.
export const optionLine = (name, aside, below) => [
  make("span", {}, name, below && make("small", {}, below)),
  make("small", {}, aside),
];

// A box to type in, above a list. `optionsFor(typed)` gives {value, content} for each line, or a promise of them.
// The list opens on the value `first`, or else on the first line that is not `isDoubtful`. If all are, none is marked,
// and Enter chooses nothing.
export function pick(
  title,
  optionsFor,
  { typed = "", hint = "Type to narrow the list", first, empty = "Nothing matches." } = {},
) {
  return dialog(title, (end) => {
    let [options, place, listedFor] = [[], 0, null];
    let timer;
    const list = make("ul", { id: "options", role: "listbox", "aria-label": title });
    const moveTo = (wanted) => {
      place = Math.min(wanted, options.length - 1);
      options.forEach((_, number) => list.children[number].setAttribute("aria-selected", number === place));
      input.setAttribute("aria-activedescendant", `option-${place}`);
      if (place >= 0) reveal(byId(`option-${place}`) ?? list, list);
    };
    const update = async () => {
      const words = input.value;
      const found = await optionsFor(words);
      if (words !== input.value || words === listedFor) return;
      [options, listedFor] = [found, words];
      const line = ({ value, content }, number) =>
        make("li", { id: `option-${number}`, role: "option", onclick: () => end({ value }) }, content);
      fill(list, options.length ? options.map(line) : [make("li", { class: "quiet" }, empty)]);
      const given = options.findIndex(({ value }) => first !== undefined && value === first);
      moveTo(words === typed && given >= 0 ? given : options.findIndex(({ isDoubtful }) => !isDoubtful));
    };
    const onkeydown = async (event) => {
      const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!move && event.key !== "Enter") return;
      event.preventDefault();
      // A quick Enter must not choose from the list of the letters before.
      if (listedFor !== input.value) await update();
      if (move) moveTo(Math.max(place + move, 0));
      else if (options[place] && listedFor === input.value) end({ value: options[place].value });
    };
    const oninput = () => {
      clearTimeout(timer);
      timer = setTimeout(update, PAUSE_MILLISECONDS);
    };
    const roles = { role: "combobox", "aria-controls": "options", "aria-expanded": "true", "aria-label": hint };
    const input = make("input", {
      value: typed,
      placeholder: hint,
      autofocus: true,
      spellcheck: "false",
      oninput,
      onkeydown,
      ...roles,
    });
    update();
    return [input, list];
  });
}

export function inContext(one, { start, end }, width = CONTEXT) {
  const [before, after] = [one.text.slice(start - width, start), one.text.slice(end, end + width)];
  const words = [
    start > width && "…",
    before,
    make("em", {}, one.text.slice(start, end)),
    after,
    end + width < one.text.length && "…",
  ];
  return make("span", { class: "context", lang: "es" }, words);
}
