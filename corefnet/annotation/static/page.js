// Draws the state, and turns keys into commands.
import { copiesPanel, drawCopies } from "./copies.js";
import { ask, button, byId, drawButtons, inContext, inputById } from "./dom.js";
import { editorPanel } from "./editor.js";
import { drawEntities, findEntity, typeNumber } from "./entities.js";
import { openGuidelines, openKeys } from "./help.js";
import { keyName } from "./keys.js";
import { lessonPanel, startLesson } from "./lesson.js";
import { openLibrary } from "./library.js";
import { context, mentionAt, mentionsOf, order, spanOf } from "./mentions.js";
import { drawProgress } from "./progress.js";
import { antecedentPanel, pairPanel, passagePanel } from "./questions.js";
import { select } from "./selection.js";
import { onChange, state, update } from "./state.js";
import { act, go, keepWatching, refresh } from "./sync.js";
import { drawText, highlight, isInView, reveal } from "./text.js";

/** @type {Command[]} */
let shortcuts = [];
let [drawnTask, drawnPrompt] = ["", ""];

/** @returns {Panel} */
function currentPanel() {
  const { document: shown, task, waiting } = state.view;
  if (!shown || !task) {
    if (waiting) return { prompt: "The model is reading. The first passage takes a few seconds.", commands: [] };
    const hint =
      "Colleagues may have the remaining documents open. You can open any from the list, or export the project.";
    return { prompt: "Nothing is left for you to do.", hint, commands: [] };
  }
  if (state.copies) return copiesPanel(shown, state.copies);
  if (task.kind === "antecedent") return antecedentPanel(shown, task);
  if (task.kind === "pair") return pairPanel(shown, task);
  if (task.kind === "passage") return passagePanel(shown, task);
  if (task.kind === "copies") return { prompt: "Saving…", commands: [] };
  return state.lesson === null ? editorPanel(shown, task) : lessonPanel(shown, editorPanel(shown, task));
}

async function askName() {
  inputById("name").value = state.author;
  do await ask("naming");
  while (!inputById("name").value.trim());
  state.author = sessionStorage.author = localStorage.author = inputById("name").value.trim();
}

/** @returns {Panel["commands"]} */
function placeCommands() {
  const isWorking = state.lesson === null;
  return [
    isWorking && Boolean(state.chosen) && { key: "Q", label: "Let the model choose", run: () => go(null) },
    isWorking && { key: "D", label: "Documents", run: openLibrary },
    { key: "G", label: "Guidelines", run: openGuidelines },
    { key: "?", label: "Keys", run: openKeys },
    isWorking && { label: state.author, run: () => askName().then(refresh) },
  ];
}

/** @returns {Panel["commands"]} */
function historyCommands() {
  const { undo, previous } = state.view;
  return [
    undo && {
      key: "U",
      label: "Undo",
      run: () => isSaved() && act({ kind: "undo", entry: undo.entry }, `Undid ${undo.text}.`),
    },
    Boolean(previous) && !undo && { label: `Back to ${previous}`, run: () => go(previous) },
  ];
}

// Until the latest edit is saved, "Undo" would name the one before it.
const isSaved = () => document.body.ariaBusy !== "true";

/** The antecedent that the person is judging, if they cannot see it. @returns {Command | null} */
function drawAntecedent() {
  const { document: shown, task } = state.view;
  const mention = shown && mentionAt(shown, state.target);
  const asked = task?.kind === "pair" ? task.other : task?.kind === "antecedent" ? task.proposal : null;
  const earlier = shown && mention && mentionsOf(shown, mention[2]).findLast((each) => order(each, mention) < 0);
  const antecedent = asked ?? (earlier && spanOf(earlier));
  byId("antecedent").replaceChildren();
  if (!shown || !antecedent || state.copies || isInView(antecedent[0])) return null;
  const jump = { key: "A", label: "Jump there", run: () => reveal(antecedent[0]) };
  byId("antecedent").append("Earlier: ", inContext(context(shown, antecedent)), " ", button(jump));
  return jump;
}

/** @param {Panel["commands"]} commands */
const offered = (commands) => /** @type {Command[]} */ (commands.filter(Boolean));

function drawReader() {
  const { document: shown, task, waiting } = state.view;
  const stretch = task && "passage" in task ? task.passage : null;
  const passage = stretch && stretch[0] < stretch[1] ? stretch : null;
  byId("title").textContent = shown?.name ?? "corefnet";
  byId("waiting").hidden = !waiting;
  drawCopies(shown, state.copies);
  drawText(shown, passage);
  const other = task?.kind === "pair" ? task.other : task?.kind === "antecedent" ? task.proposal : null;
  highlight(shown && state.target, shown ? mentionAt(shown, state.target) : undefined, other);
  const key = JSON.stringify([shown?.name, task, Boolean(state.copies)]);
  if (shown && key !== drawnTask && !state.copies) {
    if (state.target) reveal(state.target[0], 0.55);
    else reveal(passage?.[0] ?? 0, 0.15, true);
  }
  drawnTask = key;
  return passage;
}

function draw() {
  const passage = drawReader();
  const panel = currentPanel();
  const [commands, places] = [offered([...panel.commands, ...historyCommands()]), offered(placeCommands())];
  const visible = commands.filter((command) => !command.minor || state.showsMore);
  if (commands.some((command) => command.minor)) {
    visible.push({ label: state.showsMore ? "Fewer" : "More…", run: () => update({ showsMore: !state.showsMore }) });
  }
  shortcuts = offered([...commands, ...places, drawAntecedent()]);
  byId("prompt").textContent = panel.prompt;
  byId("hint").textContent = panel.hint ?? "";
  drawButtons("commands", visible);
  drawButtons("places", places);
  drawEntities(state.copies ? null : state.view.document, passage, panel.put);
  drawProgress(state.progress);
  if (drawnPrompt !== panel.prompt) byId("panel").scrollTop = 0;
  drawnPrompt = panel.prompt;
}

document.addEventListener("keydown", (event) => {
  const key = keyName(event);
  const isForButton = key === "Enter" && event.target instanceof HTMLButtonElement;
  if (event.ctrlKey || event.metaKey || event.altKey || isForButton || document.querySelector("dialog[open]")) return;
  const command = shortcuts.find((each) => each.key === key);
  const run =
    command?.run ?? { "/": findEntity, Esc: () => select(null) }[key] ?? (/^\d$/.test(key) && (() => typeNumber(key)));
  if (!run) return;
  event.preventDefault();
  // A held key would confirm passages unread.
  if (!event.repeat || /[←→↑↓,.]/.test(key)) run();
});

onChange(draw);
draw();
if (!state.author) await askName();
if (localStorage.taught) await refresh();
else startLesson();
keepWatching();
