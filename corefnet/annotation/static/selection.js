// Choosing the target, by mouse and by key. None of this stores anything.
import { byId, say } from "./dom.js";
import { mentionAt, mentionsOf, order, overlap, same, spanOf, standing, within } from "./mentions.js";
import { state, update } from "./state.js";
import { reveal } from "./text.js";

/** @param {Span | null} target */
export function select(target) {
  const shown = state.view.document;
  if (!shown) return;
  const earlier = mentionAt(shown, state.target) ? state.target : state.origin;
  const origin = target && earlier && overlap(earlier, target) && !mentionAt(shown, target) ? earlier : null;
  update({ target, origin, picking: null });
}

/** @param {Span | Mention | undefined} place */
export function jumpTo(place) {
  if (!place) return;
  select(spanOf(place));
  reveal(place[0]);
}

/** Where stepping starts while nothing is selected: just before the passage. */
function position() {
  const { task } = state.view;
  const start = task && "passage" in task && task.passage && task.passage[0] < task.passage[1] ? task.passage[0] : 0;
  return state.target ?? /** @type {Span} */ ([start, start]);
}

/** @type {(mentions: Mention[], by: number) => Mention | undefined} */
const following = (mentions, by) =>
  by > 0
    ? mentions.find((each) => order(each, position()) > 0)
    : mentions.findLast((each) => order(each, position()) < 0);

/** @type {(shown: Shown, by: number) => void} */
export const stepMention = (shown, by) => jumpTo(following(standing(shown), by));

/** @type {(shown: Shown, entity: number, by: number) => void} */
export function stepEntity(shown, entity, by = 1) {
  const members = mentionsOf(shown, entity);
  const isInside = members.some((each) => same(each, state.target));
  jumpTo((isInside && following(members, by)) || members.at(by > 0 ? 0 : -1));
}

/** @type {(shown: Shown, passage: Span) => Mention[]} */
export const doubts = (shown, passage) =>
  shown.mentions.filter((each) => within(passage)(each) && each[3] !== "checked" && each[3] !== "guess").sort(order);

/** @type {(shown: Shown, passage: Span) => void} */
export function stepDoubt(shown, passage) {
  const found = doubts(shown, passage);
  if (!found.length) say("notice", "Nothing doubtful is left in this passage.");
  jumpTo(following(found, 1) ?? found[0]);
}

/** @type {(shown: Shown, by: number) => void} */
export function stepWord(shown, by) {
  const [start, end] = position();
  const at = Math.min(Math.max(by < 0 ? start - 1 : end - start > 1 ? start : end, 0), shown.tokens.length - 1);
  jumpTo([at, at + 1]);
}

/** @type {(shown: Shown, start: number, end: number) => void} */
export function stretch(shown, start, end) {
  if (!state.target) return;
  const [first, last] = [state.target[0] + start, state.target[1] + end];
  const origin = state.origin ?? (mentionAt(shown, state.target) ? state.target : null);
  // Passing over the words of another mention does not change which one is being resized.
  if (first >= 0 && first < last && last <= shown.tokens.length) update({ target: [first, last], origin });
}

/** The whole tokens that the browser's own selection touches. */
function dragged() {
  const selection = getSelection();
  if (!selection || selection.isCollapsed) return null;
  const range = selection.getRangeAt(0);
  const touched = [...byId("text").querySelectorAll("[data-token]")].filter(({ firstChild: text }) => {
    const endsBefore = range.endContainer === text && range.endOffset === 0;
    const startsAfter = range.startContainer === text && range.startOffset === text?.textContent?.length;
    return text && range.intersectsNode(text) && !endsBefore && !startsAfter;
  });
  const numbers = touched.map((word) => Number(word.getAttribute("data-token")));
  return numbers.length ? /** @type {Span} */ ([numbers[0], Math.max(...numbers) + 1]) : null;
}

/**
 * A click takes the innermost mention there, and further clicks go outward, then to the bare word, then to nothing.
 * @param {Element} clicked
 */
function clickOn(clicked) {
  /** @type {Span[]} */
  const spans = [];
  for (let mark = clicked.closest("mark"); mark; mark = mark.parentElement?.closest("mark") ?? null) {
    spans.push(/** @type {Span} */ (String(mark.dataset.span).split(",").map(Number)));
  }
  const token = clicked.getAttribute("data-token");
  if (token === null) return select(spans[0] ?? null);
  /** @type {Span} */
  const word = [Number(token), Number(token) + 1];
  if (!spans.some((span) => same(span, word))) spans.push(word);
  select(spans[spans.findIndex((span) => same(span, state.target)) + 1] ?? null);
}

let isPressed = false;
byId("reader").addEventListener("mousedown", () => {
  isPressed = true;
});
document.addEventListener("mouseup", ({ target }) => {
  if (!isPressed) return;
  isPressed = false;
  if (state.copies) return;
  const span = dragged();
  getSelection()?.removeAllRanges();
  if (span) select(span);
  else if (target instanceof Element) clickOn(target);
});
// A finger selects with the browser's handles, and lifts no mouse button.
document.addEventListener("selectionchange", () => {
  const span = !isPressed && dragged();
  if (span && !same(span, state.target)) select(span);
});
