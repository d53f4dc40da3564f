// Small pieces that several panes show.
import { hasFacts, hueOf, settings } from "./data.js";
import { make, row, table } from "./dom.js";
import { notify } from "./notices.js";
import { ERRORS, WHY_NO_CODE, conceptName, factsLine, spoken } from "./words.js";

export const typeChip = (label) => make("span", { class: "chip type", hue: hueOf(label) }, label);
export const noCodeChip = (why) => make("span", { class: `chip why-${why}` }, WHY_NO_CODE[why].short);

export function codeButton(code, attributes = {}) {
  const onclick = (event) => {
    event.stopPropagation();
    copy(code);
  };
  const named = { title: "Copy the code", "aria-label": `Copy the code ${code}` };
  return make("button", { type: "button", class: "code", onclick, ...named, ...attributes }, code);
}

export async function copy(code) {
  try {
    await navigator.clipboard.writeText(code);
    notify(`Copied ${code}`);
  } catch {
    prompt("The browser does not let this page copy. Copy the code from here:", code);
  }
}

// `rowAttributes` gives those of each mention's row.
export function mentionTable(mentions, rowAttributes = () => ({})) {
  const showsFacts = hasFacts || mentions.some((mention) => mention.status || mention.role);
  const columns = [
    ["Mention", (mention) => make("span", { class: "swatch", hue: hueOf(mention.form.label) }, mention.form.text)],
    ["Type", (mention) => make("small", {}, mention.form.label)],
    ["Concept", ({ form }) => (form.why ? noCodeChip(form.why) : conceptName(form.concept))],
    [
      "Code",
      ({ form }) => [
        form.concept && codeButton(form.code, { tabindex: -1 }),
        form.cie10 && make("small", {}, ` ${form.cie10}`),
      ],
    ],
    showsFacts && ["Role", ({ role }) => (role === "allergen" ? make("span", { class: "chip allergen" }, role) : role)],
    showsFacts && ["Status", ({ status, qualifier }) => [status, qualifier].filter(Boolean).map(spoken).join(", ")],
    showsFacts && ["Dose or result", factsLine],
    settings.gold && ["Error", ({ error }) => ERRORS[error]?.tag ?? error],
  ].filter(Boolean);
  const rowOf = (mention) =>
    row(
      columns.map(([, cell]) => cell(mention)),
      rowAttributes(mention),
    );
  return table(
    columns.map(([heading]) => heading),
    mentions.map(rowOf),
    { class: "mentions" },
  );
}
