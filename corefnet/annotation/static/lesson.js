// A worked example in the real editor. It has one error of each common kind, and stores nothing.
import { mentionAt } from "./mentions.js";
import { state, update } from "./state.js";
import { refresh } from "./sync.js";

const TOKENS = "Mara sold her boat to Tom . He painted it blue . It rained that day , and she missed the boat .".split(
  " ",
);

/** @type {Shown} */
const EXAMPLE = {
  name: "A worked example",
  revision: 0,
  tokens: TOKENS,
  gaps: TOKENS.map((token, at) => (at && /\w/.test(token) ? " " : "")),
  sentence_ends: [7, 12, TOKENS.length],
  mentions: [
    [0, 1, 1, "guess"],
    [2, 3, 1, "guess"],
    [2, 4, 2, "guess"],
    [5, 6, 3, "guess"],
    [7, 8, 1, "doubtful"],
    [9, 10, 2, "guess"],
    [12, 13, 2, "doubtful"],
    [18, 19, 1, "guess"],
  ],
  names: {},
  last: 3,
  complete: false,
  test: false,
};

/** @type {[string, (shown: Shown) => boolean][]} */
const STEPS = [
  [
    "Phrases with the same number are the same thing. The model took “He” for Mara. Click “He”, then press 3 for Tom.",
    (shown) => mentionAt(shown, [7, 8])?.[2] === 3,
  ],
  [
    "The “It” of “It rained” refers to nothing. Press J to go to this doubtful guess, then X for “not a mention”.",
    (shown) => !mentionAt(shown, [12, 13]),
  ],
  [
    "The model missed “the boat”. Drag over those two words, then press 2.",
    (shown) => mentionAt(shown, [20, 22])?.[2] === 2,
  ],
  ["All is right now, so press Enter to confirm. Your own texts come next, and ? shows every key.", () => false],
];

export function startLesson() {
  /** @type {View} */
  const view = {
    document: EXAMPLE,
    task: { kind: "edit", passage: [0, TOKENS.length] },
    waiting: false,
    undo: null,
    previous: null,
  };
  update({ lesson: 0, view, target: null, origin: null, copies: null });
}

function endLesson() {
  localStorage.taught = "yes";
  update({ lesson: null, target: null, view: { ...state.view, document: null, task: null, waiting: true } });
  refresh();
}

/** @type {(shown: Shown, editing: Panel) => Panel} */
export function lessonPanel(shown, editing) {
  const step = STEPS.findIndex(([, isDone]) => !isDone(shown));
  const isLast = step === STEPS.length - 1;
  return {
    ...editing,
    prompt: `Step ${step + 1} of ${STEPS.length}. ${STEPS[step][0]}`,
    hint: state.target ? editing.prompt : "",
    commands: [
      isLast && { key: "Enter", label: "Confirm the passage", main: true, run: endLesson },
      ...editing.commands.filter((command) => command && command.key !== "Enter"),
      !isLast && { key: "S", label: "Skip the example", run: endLesson },
    ],
  };
}
