// All that the page knows. Every change goes through `update`, which draws it.

export const state = {
  author: /** @type {string} */ (sessionStorage.author ?? localStorage.author ?? ""),
  /** A document that the person opened. Without one, the model chooses. */
  chosen: /** @type {string | null} */ (sessionStorage.chosen || null),
  view: /** @type {View} */ ({ document: null, task: null, waiting: true, undo: null, previous: null }),
  progress: /** @type {Progress | null} */ (null),
  /** The mention or the words that the next command is about. */
  target: /** @type {Span | null} */ (null),
  /** The mention that was the target before these words, and whose boundary they could become. */
  origin: /** @type {Span | null} */ (null),
  /** What choosing an entity in the list does now. */
  picking: /** @type {"put" | "merge" | null} */ (null),
  /** The spans of a many-at-once task, those struck out, and the one that the keys are on. */
  copies: /** @type {{entity: number, spans: Span[], struck: Set<number>, at: number} | null} */ (null),
  /** The step of the worked example, during which nothing is sent. */
  lesson: /** @type {number | null} */ (null),
  showsMore: false,
};

let draw = () => {};

/** @param {() => void} listener */
export function onChange(listener) {
  draw = listener;
}

/** @param {Partial<typeof state>} changes */
export function update(changes) {
  Object.assign(state, changes);
  draw();
}
