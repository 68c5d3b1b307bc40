// The page's state, and the round trip from a key to the next question.
import { ask, button, byId, element } from "./elements.js";
import { chooseDocument } from "./library.js";
import { panelFor } from "./panels.js";
import { drawProgress } from "./progress.js";
import { get, newKey, post } from "./server.js";
import { drawText, light, reveal, same, selectedSpan, spanAt } from "./text.js";

const KEY_NAMES = { ArrowLeft: "←", ArrowRight: "→", " ": "Enter", Enter: "Enter" };
const page = { mode: "ask", chosen: null, ...JSON.parse(sessionStorage.place ?? "{}"), screen: null, focus: null, pending: null, selection: null, act, update, go };
let author = sessionStorage.author ?? localStorage.author;
let [panel, shortcuts, busy, shownAt, poll] = [{}, [], false, 0, 0];

function notify(message) {
  byId("notice").textContent = message.charAt(0).toUpperCase() + message.slice(1);
}

// One thing at a time: a key pressed before the next question is on screen must not answer it unseen.
async function alone(work) {
  if (busy) return;
  busy = true;
  document.body.ariaBusy = "true";
  try {
    await work();
  } finally {
    busy = false;
    document.body.ariaBusy = "false";
  }
}

async function load() {
  clearTimeout(poll);
  const screen = await get(page.mode === "review" ? "review" : "question", { author, document: page.chosen }, notify);
  if (!screen.ok) {
    notify(screen.error);
    if (!page.chosen) return;
    Object.assign(page, { mode: "ask", chosen: null });
    return load();
  }
  if (screen.document?.name !== page.screen?.document?.name) byId("reader").scrollTop = 0;
  const focus = screen.document?.clusters.flat().find((span) => same(span, page.focus));
  // Removing a mention leaves the focus on the next one, so that review goes on from there.
  const next = page.focus && screen.document?.clusters.flat().sort((one, other) => one[0] - other[0]).find(([start]) => start >= page.focus[0]);
  shownAt = performance.now();
  update({ screen, focus: focus ?? next ?? null, pending: null, selection: null });
  if (screen.waiting) poll = setTimeout(reloadWhenFree, 400);
}

function reloadWhenFree() {
  if (busy || page.selection) poll = setTimeout(reloadWhenFree, 400);
  else alone(load);
}

function go(mode, chosen = null) {
  return alone(async () => {
    const focus = mode === "review" && chosen === page.screen?.document?.name ? page.screen.question?.mention : null;
    Object.assign(page, { mode, chosen, focus });
    sessionStorage.place = JSON.stringify({ mode, chosen });
    notify("");
    await load();
  });
}

function act(action, name = page.screen.document.name) {
  return alone(async () => {
    const revision = name === page.screen.document?.name ? page.screen.document.revision : 0;
    const envelope = { author, document: name, revision, seconds: Math.round(performance.now() - shownAt) / 1000 };
    notify("");
    let reply = await post("actions", { ...envelope, key: newKey(), action }, notify);
    if (reply.conflict && (await overrules(reply))) {
      reply = await post("actions", { ...envelope, key: newKey(), action: { ...action, overrule: true } }, notify);
    }
    if (!reply.ok && !reply.conflict) notify(reply.error);
    if (reply.ok && action.kind === "undo" && page.chosen) page.chosen = name;
    if (reply.ok) page.focus = action.to ?? (action.valid ? action.mention : page.focus);
    await load();
  });
}

async function overrules({ conflict, contradicted }) {
  const source = ({ author: who, time }) => (who ? ` ${who}, ${new Date(time).toLocaleString()}` : " imported or reopened");
  const facts = conflict.map((fact) => element("li", {}, fact.text, element("small", {}, source(fact))));
  if (contradicted > facts.length) facts.push(element("li", {}, `and ${contradicted - facts.length} more`));
  byId("facts").replaceChildren(...facts);
  light(conflict.flatMap((fact) => fact.spans));
  return (await ask(byId("conflict"))) === "overrule";
}

async function askName() {
  byId("name").value = author ?? "";
  do await ask(byId("naming"));
  while (!byId("name").value.trim());
  author = sessionStorage.author = localStorage.author = byId("name").value.trim();
}

function modeCommands() {
  const name = page.screen.document?.name;
  return [
    { key: "Q", label: "Questions", pressed: page.mode === "ask", run: () => go("ask") },
    name && { key: "I", label: "In order", pressed: page.mode === "read", run: () => go("read", name) },
    name && { key: "R", label: "Review", pressed: page.mode === "review", run: () => go("review", name) },
    { key: "D", label: "Documents", run: () => chooseDocument((search) => get("documents", { search }, notify), go) },
    { label: author, run: () => alone(() => askName().then(load)) },
  ].filter(Boolean);
}

function drawPanel() {
  const { undo } = page.screen;
  panel = panelFor(page);
  const undoing = undo && !page.selection && { key: "U", label: "Undo", run: () => act({ kind: "undo", entry: undo.entry }, undo.document) };
  const [commands, choices, modes] = [[...(panel.commands ?? []), undoing].filter(Boolean), panel.choices ?? [], modeCommands()];
  shortcuts = [...commands, ...choices, ...modes];
  byId("prompt").replaceChildren(...panel.prompt);
  byId("commands").replaceChildren(...commands.map(button));
  byId("modes").replaceChildren(...modes.map(button));
  byId("choices").replaceChildren(...choices.map((choice) => Object.assign(button(choice), { onmouseenter: () => light(choice.spans), onmouseleave: () => light([]) })));
  byId("help").textContent = panel.help ?? "";
}

function update(changes) {
  Object.assign(page, changes);
  const shown = page.screen.document;
  drawPanel();
  showProgress(page.screen.progress);
  byId("title").textContent = byId("title").title = shown?.name ?? "corefnet";
  if (!shown) return byId("text").replaceChildren();
  const highlights = panel.highlights ?? {};
  drawText(shown, highlights);
  const end = highlights.passage && [highlights.passage[1] - 1];
  if (highlights.asked ?? end) reveal(highlights.asked ?? end, highlights.asked ? highlights.proposed : highlights.passage);
}

function showProgress(progress) {
  page.screen.progress = progress;
  drawProgress(progress, () => post("retrain", {}, notify).then((reply) => reply.ok && showProgress(reply)));
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !page.screen) return;
  const key = KEY_NAMES[event.key] ?? event.key.toUpperCase();
  if (byId("conflict").open && key === "O") return byId("conflict").close("overrule");
  if (document.querySelector("dialog[open]") || (key === "Enter" && event.target.closest("aside button, header button, footer button"))) return;
  if (key === "ESCAPE") return update({ selection: null, pending: null });
  const shortcut = shortcuts.find((each) => each.key === key);
  if (!shortcut) return;
  event.preventDefault();
  if (!event.repeat || "←→".includes(key)) shortcut.run(); // A held key would accept proposals unread.
});

document.addEventListener("selectionchange", () => {
  const selection = page.screen && selectedSpan();
  if (page.screen && String(selection) !== String(page.selection)) {
    page.selection = selection;
    drawPanel();
  }
});

byId("reader").addEventListener("click", (event) => {
  const span = spanAt(event.target);
  if (span && getSelection().isCollapsed && event.detail === 1) panel.onMention?.(span);
});

// Time in another tab or window is no part of an answer's time.
let leftAt = 0;
document.addEventListener("visibilitychange", () => {
  if (document.hidden) leftAt = performance.now();
  else shownAt += performance.now() - Math.max(leftAt, shownAt);
});

if (!author) await askName();
await alone(load);
while (page.screen) {
  await new Promise((resolve) => setTimeout(resolve, 3000));
  const progress = await get("progress", {}, notify);
  if (progress.ok && JSON.stringify(progress) !== JSON.stringify({ ...page.screen.progress, ok: true })) showProgress(progress);
}
