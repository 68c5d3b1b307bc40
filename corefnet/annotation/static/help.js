// The keys, and the project's guidelines.
import { button, closeSheet, element, openSheet } from "./dom.js";
import { startLesson } from "./lesson.js";
import { get } from "./server.js";

const KEYS = [
  ["Enter", "Confirm what is shown"],
  ["← →", "Select the previous or next mention"],
  ["J", "Select the next doubtful guess (?) or suggestion (+)"],
  [", .", "Select the previous or next word"],
  ["Shift+← Shift+→", "Move the end of the selection"],
  ["Shift+↑ Shift+↓", "Move the start of the selection"],
  ["A number, or L", "Put the selection in that entity, or find one by name"],
  ["N", "Make it a new entity"],
  ["X", "It is not a mention"],
  ["B", "Resize the mention that you started from to the selection"],
  ["M, P", "Merge its entity with another; split its entity from here on"],
  ["E, Shift+E", "Go to its entity’s next or previous mention"],
  ["A", "Jump to the antecedent that is off the screen"],
  ["R, C", "Name its entity; check all later copies of its words"],
  ["U", "Undo your latest action in this document"],
  ["W, S", "Open the whole document; skip"],
  ["/, D, G", "Find an entity; the documents; the guidelines"],
  ["Esc", "Select nothing"],
];

export function openKeys() {
  const rows = KEYS.map(([keys, means]) => element("tr", {}, element("th", {}, keys), element("td", {}, means)));
  function again() {
    closeSheet();
    startLesson();
  }
  openSheet(
    "Keys",
    element("p", {}, "A solid line is checked. A dotted one is the model’s guess, and a dashed box a doubtful one."),
    element("table", {}, element("tbody", {}, ...rows)),
    button({ label: "Show the worked example again", run: again }),
  );
}

export async function openGuidelines() {
  const { text, file, error } = await get("guidelines");
  const where = element("small", {}, `The project’s owner can change this in ${file}, in the project’s folder.`);
  openSheet("Guidelines", element("p", { className: "prose" }, text ?? error), where);
}
