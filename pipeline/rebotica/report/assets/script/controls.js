// The search box, the filters and the tabs. They show what the address says, and change nothing but the address.
import { UNFILTERED, go, showsPatients, view } from "./address.js";
import { hasFacts, hasPatients, run, settings, types } from "./data.js";
import { byId, fill, make } from "./dom.js";
import { filterBy, stepMention } from "./moves.js";
import { focusNote } from "./note_pane.js";
import { inTurn, queued } from "./turns.js";
import { ERRORS, WHY_NO_CODE, capital, count, spoken } from "./words.js";

const PAUSE_MILLISECONDS = 180;
const isNarrow = matchMedia("(max-width: 46rem)");
const named = (values) => values.map((value) => [value, capital(spoken(value))]);
const heldTypes = new Set(Array.from(run.forms.values(), (form) => form.label));
const [hasGold, isReview] = [Boolean(settings.gold), Boolean(settings.token)];

const typeOptions = [...types.keys()].filter((name) => isReview || heldTypes.has(name)).map((name) => [name, name]);
const reasonOptions = Object.entries(WHY_NO_CODE).map(([why, { short }]) => [why, `– ${short}`]);
const errorOptions = settings.errors.map((kind) => [kind, capital(ERRORS[kind]?.tag ?? kind)]);

// Each option is a value in the address, and its words. `unset` is what the menu says when it filters nothing.
const MENUS = [
  { field: "type", unset: "Any type", options: typeOptions },
  {
    field: "code",
    unset: "Any code",
    options: [["coded", "With a code"], ["none", "Without a code"], ...reasonOptions],
  },
  (hasFacts || isReview) && {
    field: "status",
    unset: "Any status",
    options: named([...settings.statuses, "not_present"]),
  },
  hasFacts && { field: "role", unset: "Any role", options: named(settings.roles) },
  hasGold && { field: "error", unset: "Right or wrong", options: [["any", "Any error"], ...errorOptions] },
  isReview && {
    field: "reviewed",
    unset: "Reviewed or not",
    options: [["no", "To review"], ["yes", "Reviewed"], ...named(["changed", "added"])],
  },
  { field: "order", unset: "In text order", options: [["doubt", "Least certain first"]] },
].filter(Boolean);
const menus = new Map();
let typing = null;
let isSameSearch = false; // Back undoes a whole search, not a letter of it

export function startControls() {
  for (const { field, unset, options } of MENUS) {
    const onchange = ({ target: { value } }) => inTurn(() => filterBy({ ...typed(), [field]: value }));
    const lines = [["", unset], ...options].map(([value, words]) => new Option(words, value));
    const attributes = { id: `filter-${field}`, "aria-label": capital(field), autocomplete: "off", onchange };
    menus.set(field, make("select", attributes, lines));
  }
  byId("show-filters").after(...menus.values());
  byId("show-filters").addEventListener("click", ({ target }) =>
    target.setAttribute("aria-expanded", target.ariaExpanded !== "true"),
  );
  byId("tabs").querySelector("[value=patients]").hidden = !hasPatients;
  byId("search").addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(queued(search), PAUSE_MILLISECONDS);
  });
  byId("search").addEventListener("keydown", onSearchKey);
  byId("search").addEventListener("blur", () => (isSameSearch = false));
  addEventListener("popstate", () => (isSameSearch = false));
  byId("chosen-concept").addEventListener(
    "click",
    queued(() => filterBy({ concept: "" })),
  );
  byId("clear").addEventListener(
    "click",
    queued(() => filterBy({ ...typed(), ...UNFILTERED })),
  );
  byId("tabs").querySelector("[value=scores]").hidden = !hasGold;
  for (const tab of byId("tabs").children)
    tab.addEventListener(
      "click",
      queued(() => showTab(tab.value)),
    );
  isNarrow.addEventListener("change", () => go({ pane: "" }, true));
}

export function drawControls({ results }) {
  if (!typing && byId("search").value !== view.search) byId("search").value = view.search;
  for (const [field, menu] of menus) {
    menu.value = view[field];
    menu.classList.toggle("active", Boolean(view[field]));
  }
  byId("chosen-concept").hidden = !view.concept;
  byId("chosen-concept").textContent = `${run.concepts.get(view.concept)?.name || view.concept} ×`;
  byId("clear").hidden = !results.isFiltered;
  const widened = results.search?.isWidened && make("span", { class: "quiet" }, " (by the word's beginning)");
  fill(byId("count"), [summaryOf(results), widened]);
  drawTabs();
}

function drawTabs() {
  const isOfPatients = showsPatients();
  document.body.classList.toggle("shows-patients", isOfPatients);
  byId("search").placeholder = isOfPatients
    ? "Search patients, drugs or diagnoses"
    : "Search words, concepts, classes or cases";
  byId("tabs").querySelector("[value=note]").textContent = isOfPatients ? "Record" : "Note";
  const showsNote = isNarrow.matches && !view.pane;
  document.body.classList.toggle("shows-list", Boolean(view.pane));
  for (const tab of byId("tabs").children) {
    tab.setAttribute("aria-pressed", tab.value === (showsNote ? "note" : shownTab()));
    if (tab.value !== "note") byId(tab.value).hidden = tab.value !== shownTab();
  }
}

export function shownTab() {
  if (showsPatients()) return "patients";
  return view.tab === "concepts" || (view.tab === "scores" && hasGold) ? view.tab : "cases";
}

export function summaryOf({ stops, mentions, cases }) {
  const others = stops.length - mentions.length;
  const found = [
    (mentions.length > 0 || !others) && count(mentions.length, view.error ? "error" : "mention"),
    others && count(others, "text hit"),
  ];
  return `${found.filter(Boolean).join(" and ")} in ${count(cases.length, "case")}`;
}

export function filtersInWords() {
  const chosen = [...menus].filter(([field]) => view[field]);
  const ofMenus = chosen.map(([field, menu]) => `${capital(field)}: ${menu.selectedOptions[0]?.text ?? view[field]}`);
  const concept = view.concept && `Concept: ${run.concepts.get(view.concept)?.name ?? ""} ${view.concept}`;
  return [view.search && `Search: ${view.search}`, ...ofMenus, concept].filter(Boolean);
}

// What is in the box now, which a pause in the typing would soon have searched for.
function typed() {
  clearTimeout(typing);
  typing = null;
  return { search: byId("search").value };
}

function search() {
  const changes = typed();
  if (changes.search === view.search) return;
  filterBy(changes, isSameSearch);
  isSameSearch = document.activeElement === byId("search");
}

function onSearchKey(event) {
  if (event.key === "Enter" && byId("search").value === view.search) inTurn(() => stepMention(event.shiftKey ? -1 : 1));
  else if (event.key === "Enter") inTurn(search);
  else if (event.key === "Escape") {
    event.preventDefault();
    inTurn(search);
    focusNote();
  }
}

function showTab(name) {
  const isInPlace = !isNarrow.matches && showsPatients() === (name === "patients");
  if (name === "note") go({ pane: "" });
  else go({ tab: name === "cases" && !hasPatients ? "" : name, pane: isNarrow.matches ? "list" : "" }, isInPlace);
}
