// A form with every cell of a mention. It gives the cells that were changed, and the row that they are of.
import { settings, types } from "../data.js";
import { dialog } from "../dialogs.js";
import { fill, make } from "../dom.js";
import { factName, spoken } from "../words.js";

const IS_READ = ["words", "relation"];
// These have a list of their own to pick from, or are cut from the note.
const NOT_TYPED = ["role", "status", "sentence", "cie10"];

export function editFacts(mention) {
  const { rows } = mention;
  const fields = make("div");
  let inputs = new Map();
  let row = 0;

  const field = ({ name }) => {
    const value = String(rows[row]?.[name] ?? "");
    const input =
      name === "qualifier" ? qualifierMenu(value) : make("input", { value, spellcheck: "false", maxlength: 500 });
    input.name = name;
    inputs.set(name, { input, value });
    return make("label", {}, make("span", {}, factName(name)), input);
  };
  const showRow = (wanted) => {
    [row, inputs] = [wanted, new Map()];
    const own = factsOf(mention).filter(({ source }) => !row || source === "words");
    const read = own.filter(({ source }) => IS_READ.includes(source));
    const context = own.filter(({ source }) => source === "context");
    const others = own.filter((fact) => !read.includes(fact) && !context.includes(fact));
    const summary = make("summary", {}, "Cells that follow from these, and from the code");
    fill(fields, [
      read.map(field),
      context.map(field),
      others.length > 0 && make("details", {}, summary, others.map(field)),
    ]);
    fields.querySelector("input").setAttribute("autofocus", "");
  };
  showRow(0);

  return dialog(`Facts of “${mention.form.text}”`, (end) => {
    const onsubmit = (event) => {
      event.preventDefault();
      const changed = [...inputs].filter(([, { input, value }]) => input.value.trim() !== value);
      end(
        changed.length
          ? { row, cells: Object.fromEntries(changed.map(([name, { input }]) => [name, input.value])) }
          : null,
      );
    };
    const note = make("small", {}, "Empty a cell to clear it.");
    const footer = make("footer", {}, note, make("button", { class: "primary" }, "Save"));
    const sentence = make("p", { class: "sentence", lang: "es" }, mention.sentence);
    return make("form", { class: "fields", onsubmit }, sentence, rowMenu(mention, showRow), fields, footer);
  });
}

// A mention without a role is offered the cells of every role that its type can have.
function factsOf({ role, form }) {
  const { kind } = types.get(form.label) ?? {};
  const roles = role ? [role] : kind === "substance" ? settings.roles : kind === "measurement" ? ["test"] : [];
  const fits = (fact) => !fact.roles.length || fact.roles.some((own) => roles.includes(own));
  return settings.facts.filter((fact) => fact.isOwn && !NOT_TYPED.includes(fact.name) && fits(fact));
}

function qualifierMenu(value) {
  const option = ([name, status]) => new Option(`${spoken(name)} (${spoken(status)})`, name, false, name === value);
  return make("select", {}, new Option("none", ""), Object.entries(settings.qualifiers).map(option));
}

// The steps of a taper, or the values of a series.
function rowMenu({ rows, role }, showRow) {
  if (!["medication", "test"].includes(role)) return null;
  const noun = role === "test" ? "value" : "step";
  const names = [...rows.map((_, place) => `${noun} ${place + 1} of ${rows.length}`), `a further ${noun}`];
  const menu = make(
    "select",
    { name: "row", onchange: () => showRow(menu.selectedIndex) },
    names.map((name) => new Option(name)),
  );
  return make("label", {}, make("span", {}, "Row"), menu);
}
