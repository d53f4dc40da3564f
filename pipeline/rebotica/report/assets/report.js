// Only a page of cases is in the document at a time, which keeps thousands of them quick.
const PAGE = 20;
const byId = (id) => document.getElementById(id);
const cases = JSON.parse(byId("data").textContent);
let matching = cases;
let first = 0;

const plain = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").replace(/\s+/g, " ").toLowerCase();

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// The only markup that is ever parsed: the highlighter has escaped all text in it.
function highlighted(markup) {
  const made = element("section");
  made.innerHTML = markup;
  return made;
}

function searchable(item) {
  if (item.words === undefined) {
    const sides = highlighted(item.found + (item.gold ?? ""));
    const notes = [...sides.querySelectorAll("mark")].map((mark) => mark.dataset.note ?? "");
    item.words = plain([item.id, sides.firstChild.textContent, ...notes].join(" | "));
  }
  return item.words;
}

function errorTable(errors) {
  const describe = (mention) => (mention ? `${mention.text} (${mention.type} ${mention.code ?? "no code"})` : "");
  const row = (tag, cells) => element("tr", ...cells.map((cell) => element(tag, cell)));
  const rows = errors.map((error) => row("td", [error.kind, describe(error.found), describe(error.gold)]));
  return element("table", row("th", ["Error", "Run", "Gold"]), ...rows);
}

function article(item) {
  const sides = element("div", highlighted(item.found));
  sides.className = "sides";
  if (item.gold) {
    sides.append(highlighted(item.gold));
    ["Run", "Gold"].forEach((name, side) => sides.children[side].prepend(element("h3", name)));
  }
  return element("article", element("h2", item.id), item.errors.length ? errorTable(item.errors) : "", sides);
}

function show(from) {
  first = from;
  const shown = matching.slice(first, first + PAGE);
  byId("cases").replaceChildren(...shown.map(article));
  byId("count").value = shown.length ? `${first + 1}–${first + shown.length} of ${matching.length}` : "No cases";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE >= matching.length;
  window.scrollTo(0, 0);
}

function filter() {
  const [typed, label, kind] = ["search", "label", "kind"].map((id) => byId(id).value.trim());
  const query = plain(typed);
  // A whole code is not looked for inside longer ones.
  const isCode = cases.some((item) => item.codes.includes(typed));
  matching = cases.filter(
    (item) =>
      (!label || item.labels.includes(label)) &&
      (!kind || item.errors.some((error) => kind === "any" || error.kind === kind)) &&
      (!byId("uncoded").checked || item.uncoded) &&
      (!query || (isCode ? item.codes.includes(typed) : searchable(item).includes(query))),
  );
  show(0);
}

document.querySelector("nav").addEventListener("input", filter);
byId("previous").addEventListener("click", () => show(first - PAGE));
byId("next").addEventListener("click", () => show(first + PAGE));
for (const button of document.querySelectorAll("[data-code]")) {
  button.addEventListener("click", () => {
    byId("search").value = button.dataset.code;
    filter();
  });
}
filter();
