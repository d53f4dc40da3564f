// The run against gold: a line of totals above the panes, and the whole table beside the cases.
import { UNFILTERED, view } from "./address.js";
import { run, settings } from "./data.js";
import { byId, fill, make, row, table } from "./dom.js";
import { filterBy } from "./moves.js";
import { ERRORS, capital, count, number } from "./words.js";

const totals = new Map(settings.errors.map((kind) => [kind, 0]));

export function startScores() {
  for (const one of run.cases) {
    for (const { error } of one.mentions) if (error) totals.set(error, totals.get(error) + 1);
  }
  const scores = new Map(settings.gold.scores);
  const figure = (name, row) =>
    scores.has(row) && make("span", {}, `${name} F1 `, make("strong", {}, scores.get(row).f1.toFixed(4)));
  const partly = gaps() && make("span", { class: "coverage" }, gaps());
  fill(byId("totals"), [
    figure("Mentions", "All mentions"),
    figure("Codes", "Codes"),
    [...totals].map(totalButton),
    partly,
  ]);
  fill(byId("scores"), scoreParts());
}

export function drawTotals() {
  for (const button of byId("totals").querySelectorAll("button")) {
    button.setAttribute("aria-pressed", button.value === view.error);
  }
}

export function scoreParts() {
  const scoreRow = ([name, { precision, recall, f1, correct, predicted, gold }]) => {
    const counts = make("small", {}, `${number(correct)} right`);
    const heading = make("tr", { class: "group" }, make("td", { colspan: 4 }, name));
    const figure = (value, whole) => [value.toFixed(4), make("br"), whole && make("small", {}, whole)];
    return [
      heading,
      row([counts, figure(precision, `of ${number(predicted)}`), figure(recall, `of ${number(gold)}`), figure(f1)]),
    ];
  };
  const errorRow = ([kind, total]) =>
    row([[capital(kind), make("br"), make("small", {}, ERRORS[kind]?.long)], number(total)]);
  return [
    make("p", { class: "quiet" }, gaps() || "Gold covers every case.", " Filters do not change these figures."),
    table(["", "Precision", "Recall", "F1"], settings.gold.scores.map(scoreRow), { class: "figures" }),
    table(["Error", "Total"], [...totals].map(errorRow), { class: "figures" }),
    settings.gold.warnings.map((warning) => make("p", { class: "remark" }, make("small", {}, warning))),
  ];
}

function totalButton([kind, total]) {
  const onclick = () => filterBy({ ...UNFILTERED, error: view.error === kind ? "" : kind, pane: "" });
  return make(
    "button",
    { type: "button", value: kind, onclick },
    make("strong", {}, number(total)),
    ` ${ERRORS[kind]?.tag ?? kind}`,
  );
}

// What the scores do not cover.
function gaps() {
  const { covered, lacking, leftOut, run: cases } = settings.gold;
  const sentences = [
    covered < cases && `Gold covers only ${number(covered)} of the run's ${count(cases, "case")}.`,
    lacking && `The run lacks ${count(lacking, "gold case")}, scored as empty.`,
    leftOut.length && `Not scored, as gold has none: ${leftOut.join(", ")}.`,
  ];
  return sentences.filter(Boolean).join(" ");
}
