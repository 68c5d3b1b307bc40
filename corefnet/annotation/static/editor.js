// The editor's commands. Each edit names exactly the mentions that it changes.
import { openCopies } from "./copies.js";
import { ask, inputById } from "./dom.js";
import { byNumber, mentionAt, mentionsOf, nameOf, order, spanOf, standing, within, words } from "./mentions.js";
import { doubts, stepDoubt, stepEntity, stepMention, stepWord, stretch } from "./selection.js";
import { state, update } from "./state.js";
import { act, go } from "./sync.js";

/** @type {(shown: Shown, span: Span | Mention) => string} */
export const quoted = (shown, span) => `“${words(shown, span)}”`;

/** @type {(shown: Shown, entity: number) => string} */
export function entityLabel(shown, entity) {
  const members = mentionsOf(shown, entity);
  return members.length ? `${entity}, ${nameOf(shown, members)}` : `${entity}, which is new`;
}

/** @type {(shown: Shown) => Command[]} */
export const selecting = (shown) => [
  { key: "←", label: "Previous mention", minor: true, run: () => stepMention(shown, -1) },
  { key: "→", label: "Next mention", minor: true, run: () => stepMention(shown, 1) },
  { key: ",", label: "Previous word", minor: true, run: () => stepWord(shown, -1) },
  { key: ".", label: "Next word", minor: true, run: () => stepWord(shown, 1) },
  { key: "Shift+→", label: "End later", minor: true, run: () => stretch(shown, 0, 1) },
  { key: "Shift+←", label: "End earlier", minor: true, run: () => stretch(shown, 0, -1) },
  { key: "Shift+↑", label: "Start earlier", minor: true, run: () => stretch(shown, -1, 0) },
  { key: "Shift+↓", label: "Start later", minor: true, run: () => stretch(shown, 1, 0) },
];

/** @type {(shown: Shown, entity: number) => Promise<void>} */
async function rename(shown, entity) {
  const input = inputById("new-name");
  input.value = nameOf(shown, mentionsOf(shown, entity));
  const answer = ask("renaming");
  input.select();
  if (await answer) act({ kind: "rename", entity, name: input.value.trim() }, `Entity ${entity} has its new name.`);
}

/** @type {(shown: Shown, mention: Mention, isOwn: boolean) => Panel["commands"]} */
function mentionCommands(shown, mention, isOwn) {
  const [span, entity] = [spanOf(mention), mention[2]];
  const members = mentionsOf(shown, entity);
  const later = members.filter((each) => order(each, mention) >= 0).map(spanOf);
  const split = { kind: "edit", entity: shown.last + 1, mentions: later };
  return [
    {
      key: "X",
      label: "Not a mention",
      run: () => act({ kind: "edit", dropped: [span] }, `${quoted(shown, span)} is not a mention.`),
    },
    { key: "M", label: "Merge its entity with…", run: () => update({ picking: "merge" }) },
    later.length > 1 &&
      later.length < members.length && {
        key: "P",
        label: "Split from here on",
        run: () => act(split, `${later.length} mentions are now entity ${split.entity}.`),
      },
    { key: "E", label: "Its next mention", minor: true, run: () => stepEntity(shown, entity, 1) },
    { key: "Shift+E", label: "Its previous mention", minor: true, run: () => stepEntity(shown, entity, -1) },
    isOwn && { key: "R", label: "Name its entity", minor: true, run: () => rename(shown, entity) },
    isOwn && { key: "C", label: "Check its later copies", minor: true, run: () => openCopies(shown, entity) },
  ];
}

/** @type {(shown: Shown, task: {kind: string, passage: Span}) => Panel["commands"]} */
function passageCommands(shown, { kind, passage }) {
  if (shown.complete && kind === "edit") {
    const label = shown.test ? "Take out of the test set" : "Set aside for the test set";
    const done = shown.test ? "It is trained on again." : "It is in the test set, and never trained on.";
    return [{ key: "T", label, run: () => act({ kind: "set_aside", test: !shown.test }, done) }];
  }
  const confirm =
    kind === "second"
      ? { kind, passage, clusters: byNumber(standing(shown)), done: true }
      : { kind: "confirm", passage, clusters: byNumber(standing(shown).filter(within(passage))) };
  const count = doubts(shown, passage).length;
  const isOwn = kind === "edit" && state.lesson === null;
  const skip = async () => {
    act({ kind: "skip", mention: passage }, "Skipped. The document is under “skipped” in the list.");
    await go(null);
  };
  return [
    { key: "Enter", label: "Confirm the passage", main: true, run: () => act(confirm, "The passage is confirmed.") },
    { key: "J", label: `Next doubt (${count})`, minor: !count, run: () => stepDoubt(shown, passage) },
    isOwn &&
      passage[1] < shown.tokens.length && {
        key: "W",
        label: "Whole document",
        minor: true,
        run: () => go(shown.name, true),
      },
    isOwn && { key: "S", label: "Skip this document", minor: true, run: skip },
  ];
}

/** @type {(shown: Shown, task: {kind: string, passage: Span}) => Panel} */
export function editorPanel(shown, task) {
  const { target, origin, picking } = state;
  const commands = [...passageCommands(shown, task), ...selecting(shown)];
  if (!target) {
    const isDone = shown.complete && task.kind === "edit";
    const second = task.kind === "second" ? "A colleague has read this passage too. " : "";
    return {
      prompt: isDone ? "This document is complete." : `${second}Correct what is wrong, then confirm.`,
      hint: "Phrases with the same number are the same thing. Click one to change it, or drag over words to add one.",
      commands,
    };
  }
  const [mention, resized] = [mentionAt(shown, target), mentionAt(shown, origin)];
  const name = quoted(shown, target);
  /** @param {number} entity */
  const put = (entity) =>
    picking === "merge" && mention
      ? entity !== mention[2] &&
        act(
          { kind: "merge", entity: mention[2], into: entity },
          `Entity ${mention[2]} is merged into ${entityLabel(shown, entity)}.`,
        )
      : act({ kind: "edit", entity, mentions: [target] }, `${name} is in entity ${entityLabel(shown, entity)}.`);
  const resize = resized && { kind: "edit", entity: resized[2], mentions: [target], dropped: [spanOf(resized)] };
  const standingAs = mention ? `is in entity ${entityLabel(shown, mention[2])}` : "is not marked";
  return {
    prompt:
      picking === "merge" && mention
        ? `Merge entity ${entityLabel(shown, mention[2])}, into which?`
        : `${name} ${standingAs}.`,
    hint:
      mention?.[3] === "suggested"
        ? "Suggested, because you marked the same words earlier."
        : "Type an entity’s number to put it there.",
    commands: [
      resized &&
        resize &&
        !mention && {
          key: "B",
          label: `Resize ${quoted(shown, resized)} to this`,
          run: () => act(resize, `The mention is now ${name}.`),
        },
      { key: "N", label: "New entity", run: () => picking === "merge" || put(shown.last + 1) },
      { key: "L", label: "Put it in…", minor: true, run: () => update({ picking: "put" }) },
      ...(mention ? mentionCommands(shown, mention, task.kind === "edit" && state.lesson === null) : []),
      ...commands,
    ],
    put,
  };
}
