// Single questions, for the strategies that ask them. The keys mean what they mean in the editor.
import { entityLabel, quoted, selecting } from "./editor.js";
import { mentionAt, mentionsOf, order, overlap, same, spanOf } from "./mentions.js";
import { state, update } from "./state.js";
import { act } from "./sync.js";

/** @type {(shown: Shown, mention: Span) => Command[]} */
const refusals = (shown, mention) => [
  {
    key: "X",
    label: `${quoted(shown, mention)} is not a mention`,
    run: () => act({ kind: "mention", mention, valid: false, accepted: false }, "It is not a mention."),
  },
  { key: "S", label: "Skip", run: () => act({ kind: "skip", mention }, "Skipped.") },
];

/** @type {(shown: Shown, asked?: Span) => Panel["commands"]} */
function wordCommands(shown, asked) {
  const { target } = state;
  if (!target || mentionAt(shown, target)) return [];
  const name = quoted(shown, target);
  return [
    asked &&
      overlap(asked, target) && {
        key: "B",
        label: `Resize ${quoted(shown, asked)} to ${name}`,
        run: () =>
          act({ kind: "boundary", mention: asked, to: target, accepted: false }, `The mention is now ${name}.`),
      },
    {
      key: "Shift+N",
      label: `Add ${name} as a mention`,
      run: () => act({ kind: "mention", mention: target, valid: true }, `${name} is a mention.`),
    },
  ];
}

/** @type {(shown: Shown, task: {mention: Span, proposal: Span | null}) => Panel} */
export function antecedentPanel(shown, { mention, proposal }) {
  const [name, proposed] = [quoted(shown, mention), mentionAt(shown, proposal)];
  /** @type {(antecedent: Span | null, accepted: boolean) => void} */
  const link = (antecedent, accepted) =>
    act(
      { kind: "link", mention, antecedent, accepted },
      antecedent ? `${name} is the same as ${quoted(shown, antecedent)}.` : `${name} is a new entity.`,
    );
  /** @param {number} entity */
  function put(entity) {
    const others = mentionsOf(shown, entity).filter((each) => !same(each, mention));
    const earlier = others.filter((each) => order(each, mention) < 0);
    // A guess would become a label by being named, so a checked mention is named if there is one.
    const named = earlier.findLast((each) => each[3] === "checked") ?? earlier.at(-1);
    if (named) link(spanOf(named), entity === proposed?.[2]);
  }
  const other = mentionAt(shown, state.target);
  return {
    prompt: proposed
      ? `Is ${name} the same as entity ${entityLabel(shown, proposed[2])}?`
      : `Is ${name} mentioned here for the first time?`,
    hint: "If it belongs to another entity, type that entity’s number.",
    commands: [
      { key: "Enter", label: "Yes", main: true, run: () => link(proposal, true) },
      proposed && { key: "N", label: "New entity", run: () => link(null, false) },
      other &&
        order(other, mention) < 0 && {
          label: `Same as ${quoted(shown, other)}`,
          run: () => link(spanOf(other), other[2] === proposed?.[2]),
        },
      { key: "L", label: "Put it in…", minor: true, run: () => update({ picking: "put" }) },
      ...wordCommands(shown, mention),
      ...refusals(shown, mention),
      ...selecting(shown),
    ],
    put,
  };
}

/** @type {(shown: Shown, task: {mention: Span, other: Span, same: boolean}) => Panel} */
export function pairPanel(shown, { mention, other, same: proposed }) {
  /** @type {(verdict: boolean) => void} */
  const answer = (verdict) =>
    act(
      { kind: "pair", mention, other, same: verdict, accepted: verdict === proposed },
      verdict ? "They are the same." : "They are different.",
    );
  return {
    prompt: `Are the outlined ${quoted(shown, mention)} and the earlier ${quoted(shown, other)} the same thing?`,
    commands: [
      { key: "Enter", label: "Yes", main: true, run: () => answer(true) },
      { key: "F", label: "No, they differ", run: () => answer(false) },
      ...refusals(shown, mention),
    ],
  };
}

/** @type {(shown: Shown, task: {passage: Span}) => Panel} */
export const passagePanel = (shown, { passage }) => ({
  prompt: "Is every mention in the shaded passage marked?",
  hint: "Drag over the words of one that is missing.",
  commands: [
    {
      key: "Enter",
      label: "Yes, read on",
      main: true,
      run: () => act({ kind: "passage", passage }, "The passage is done."),
    },
    ...wordCommands(shown),
    ...selecting(shown),
  ],
});
