// Keeping the page and the server in step. An edit shows at once, and edits are sent in order.
import { resolveConflict } from "./conflict.js";
import { say } from "./dom.js";
import { applied, byNumber, standing } from "./mentions.js";
import { get, newKey, post } from "./server.js";
import { state, update } from "./state.js";

const EDITS = ["edit", "merge", "rename"];
const SETTLE_MILLISECONDS = 200;

/** @type {{action: Action, name: string, seconds: number, done: string}[]} */
let unsent = [];
let [isWorking, startedAt, shownAt, leftAt, wantsWhole] = [false, 0, 0, 0, false];

/** @param {View} view */
const taskKey = ({ document: shown, task }) => JSON.stringify([shown?.name, task]);

/** Whether a step to another task is under way, or so fresh that a key was pressed without seeing it. */
export const isMoving = () =>
  unsent.some(({ action }) => !EDITS.includes(action.kind) && action.done !== false) ||
  performance.now() - shownAt < SETTLE_MILLISECONDS;

/**
 * @param {Action} action
 * @param {string} done What to say once it is saved.
 */
export function act(action, done) {
  const { document: shown, task } = state.view;
  const isEdit = EDITS.includes(action.kind);
  if (!shown || unsent.some((each) => each.action.kind === "confirm") || (!isEdit && isMoving())) return;
  const edited = isEdit ? applied(shown, action) : shown;
  say("problem", "");
  if (state.lesson === null) {
    const clusters = byNumber(standing(edited));
    const sent =
      task?.kind === "second" && isEdit ? { kind: "second", passage: task.passage, clusters, done: false } : action;
    const now = performance.now();
    unsent.push({ action: sent, name: shown.name, seconds: Math.round(now - startedAt) / 1000, done });
    startedAt = now;
  }
  update({ view: { ...state.view, document: edited }, picking: null, origin: null });
  if (state.lesson === null) refresh();
}

/** @param {(typeof unsent)[number]} next */
async function send({ action, name, seconds, done }) {
  const envelope = { author: state.author, document: name, revision: state.view.document?.revision ?? 0, seconds };
  let reply = await post("actions", { ...envelope, key: newKey(), action });
  if (reply.conflict && (await resolveConflict(reply))) {
    reply = await post("actions", { ...envelope, key: newKey(), action: { ...action, overrule: true } });
  }
  if (reply.ok) return say("notice", done);
  // Later edits were made on a screen that showed this one.
  const others = unsent.length > 1 ? `, nor the ${unsent.length - 1} after it` : "";
  say("problem", `Not saved${others}: ${reply.conflict ? "the earlier reading stands." : reply.error}`);
  unsent = unsent.slice(0, 1);
}

async function load() {
  const reply = await post("screen", { author: state.author, document: state.chosen, whole: wantsWhole });
  if (state.lesson !== null) return;
  if (!reply.ok) {
    say("problem", reply.error);
    if (state.chosen) go(null);
    return;
  }
  wantsWhole &&= reply.waiting;
  /** @type {View} */
  const view = reply;
  const isNew = taskKey(view) !== taskKey(state.view);
  if (isNew && unsent.length) {
    say("problem", `Not saved: the passage changed under your last ${unsent.length} edit(s). Look again.`);
    unsent = [];
  }
  for (const { action } of unsent) {
    if (view.document && EDITS.includes(action.kind)) view.document = applied(view.document, action);
    if (view.document && action.kind === "second") view.document.mentions = state.view.document?.mentions ?? [];
  }
  showProgress(reply.progress);
  if (!isNew) return update({ view });
  startedAt = shownAt = performance.now();
  const { task } = view;
  const copies = task?.kind === "copies" ? { ...task, struck: new Set(), at: 0 } : null;
  update({ view, copies, picking: null, origin: null, target: task && "mention" in task ? task.mention : null });
}

let isStale = false;

/** Send what is waiting, and fetch the screen. */
export async function refresh() {
  isStale = true;
  if (isWorking) return;
  isWorking = true;
  document.body.ariaBusy = "true";
  while (isStale || unsent.length) {
    isStale = false;
    if (unsent.length) {
      await send(unsent[0]);
      unsent.shift();
    }
    await load();
  }
  isWorking = false;
  document.body.ariaBusy = "false";
}

/**
 * @param {string | null} chosen
 * @param {boolean} whole
 */
export async function go(chosen, whole = false) {
  while (unsent.length) await new Promise((resolve) => setTimeout(resolve, 20));
  sessionStorage.chosen = chosen ?? "";
  [state.chosen, wantsWhole] = [chosen, whole];
  return refresh();
}

/** @param {Progress} progress */
function showProgress(progress) {
  if (state.progress && progress.models > state.progress.models) {
    say("notice", "A new model is in use from the next passage on. Nothing on the screen has changed.");
  }
  state.progress = progress;
}

/** Colleagues and other tabs change the document too, and the model finishes in its own time. */
export async function keepWatching() {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, state.view.waiting ? 250 : 1500));
    if (isWorking || state.lesson !== null) continue;
    const { document: shown, task } = state.view;
    const reply = await get("progress", { document: shown?.name });
    if (!reply.ok || isWorking) continue;
    if (!task || reply.revision !== state.view.document?.revision) refresh();
    else if (JSON.stringify(reply) !== JSON.stringify(state.progress)) {
      showProgress(reply);
      update({});
    }
  }
}

// Time in another tab or window is no part of a task's time.
document.addEventListener("visibilitychange", () => {
  if (document.hidden) leftAt = performance.now();
  else startedAt += performance.now() - Math.max(leftAt, startedAt);
});
addEventListener("beforeunload", (event) => unsent.length && event.preventDefault());
