// The page that reading and review share.
import { onView, redraw, showsPatients } from "./address.js";
import { drawCaseList } from "./case_list.js";
import { drawConceptTable } from "./concept_table.js";
import { drawControls, shownTab, startControls } from "./controls.js";
import { saveCsv } from "./csv.js";
import { settings } from "./data.js";
import { byId } from "./dom.js";
import { drawInspector } from "./inspector.js";
import { bind, explain } from "./keys.js";
import { stepCase, stepMention } from "./moves.js";
import { drawNote, focusNote } from "./note_pane.js";
import { copy } from "./parts.js";
import { drawPatients, stepPatient } from "./patients/pane.js";
import { startPrinting } from "./print.js";
import { current } from "./results.js";
import { drawTotals, startScores } from "./scores.js";

function draw() {
  const shown = current();
  drawControls(shown);
  if (showsPatients()) return drawPatients();
  drawNote(shown);
  drawInspector(shown);
  if (shownTab() === "cases") drawCaseList(shown);
  if (shownTab() === "concepts") drawConceptTable(shown);
  if (settings.gold) drawTotals();
}

const step = (ofNotes, direction) => () => (showsPatients() ? stepPatient : ofNotes)(direction);

function copyCode() {
  const form = current().stop?.form;
  if (form?.concept) copy(form.code);
}

export function startPage() {
  startControls();
  startPrinting();
  if (settings.gold) startScores();
  const showKeys = () => byId("keys").showModal();
  bind(["n", "j"], "Next mention, or patient", step(stepMention, 1));
  bind(["p", "k"], "Previous mention, or patient", step(stepMention, -1));
  bind(["N", "J"], "Next case", step(stepCase, 1));
  bind(["P", "K"], "Previous case", step(stepCase, -1));
  explain(["Enter"], "From a mention to its details");
  bind(["Escape"], "Back to the note", focusNote);
  // What is typed after "/" is a search, so the box cannot wait its turn.
  bind(["/"], "Search. Enter goes to the next result", () => byId("search").select(), {
    perform: (action) => action(),
  });
  bind(["y"], "Copy the code", copyCode);
  bind(["?"], "These keys", showKeys);
  byId("show-keys").addEventListener("click", showKeys);
  byId("save-csv").addEventListener("click", saveCsv);
  byId("skip").addEventListener("click", () => (showsPatients() ? byId("patient").focus() : focusNote()));
  for (const button of document.querySelectorAll("dialog .close")) {
    button.addEventListener("click", () => button.closest("dialog").close());
  }
  onView(draw);
  redraw();
}
