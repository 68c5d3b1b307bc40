// The text with its mentions. It is drawn in chunks, and only a chunk that has changed is drawn again.
import { byId, element } from "./dom.js";
import { overlap, same } from "./mentions.js";

const [SHORTEST_CHUNK, LONGEST_CHUNK] = [40, 250];
const BADGES = { checked: "", guess: "", doubtful: "?", suggested: "+", withdrawn: "" };

/** @type {Map<string, HTMLElement>} */
let drawn = new Map();

/** @param {number} entity */
export const hueOf = (entity) => String((entity * 137) % 360);

/**
 * A chunk is a block, so that a change in one lays out no other. It ends with a paragraph if one ends soon enough.
 * @type {(shown: Shown, passage: Span | null) => Span[]}
 */
function chunksOf(shown, passage) {
  const ends = new Set([...(passage ?? []), shown.tokens.length]);
  let start = 0;
  for (const end of shown.sentence_ends) {
    if (end - start >= (shown.gaps[end]?.includes("\n") ? SHORTEST_CHUNK : LONGEST_CHUNK)) {
      ends.add(end);
      start = end;
    }
  }
  const bounds = [...ends.add(0)].sort((one, other) => one - other);
  return bounds.slice(1).map((end, at) => [bounds[at], end]);
}

/** @type {(mention: Mention) => HTMLElement} */
function markOf([start, end, entity, state]) {
  const mark = element("mark", { className: state });
  Object.assign(mark.dataset, { span: `${start},${end}`, entity });
  mark.style.setProperty("--hue", hueOf(entity));
  return mark;
}

/** @type {(shown: Shown, chunk: Span, mentions: Mention[]) => HTMLElement} */
function drawChunk(shown, [start, end], mentions) {
  const root = element("div");
  /** @type {{mention: Mention, node: HTMLElement}[]} */
  const open = [];
  const inner = () => open.at(-1)?.node ?? root;
  let crossing = mentions.filter((each) => each[0] < start);
  for (let at = start; at < end; at++) {
    if ((at > start || at === 0) && shown.gaps[at]) inner().append(shown.gaps[at]);
    const starting = [...crossing, ...mentions.filter((each) => each[0] === at)];
    for (const mention of starting.sort((one, other) => other[1] - one[1])) {
      const node = markOf(mention);
      inner().append(node);
      open.push({ mention, node });
    }
    const word = element("span", {}, shown.tokens[at]);
    word.dataset.token = String(at);
    inner().append(word);
    // A mention that crosses one which ends here is closed with it, and opened again.
    const ending = open.findIndex(({ mention }) => mention[1] === at + 1);
    const closed = ending < 0 ? [] : open.splice(ending);
    for (const { mention, node } of closed) {
      if (mention[1] === at + 1) node.dataset.badge = mention[2] + BADGES[mention[3]];
    }
    crossing = closed.map(({ mention }) => mention).filter((mention) => mention[1] > at + 1);
  }
  root.append(shown.gaps[end] ?? "");
  return root;
}

/** @type {[Mention[] | undefined, string]} */
let drawnFor = [undefined, ""];

/** @type {(shown: Shown | null, passage: Span | null) => void} */
export function drawText(shown, passage) {
  if (drawnFor[0] === shown?.mentions && drawnFor[1] === String(passage)) return;
  drawnFor = [shown?.mentions, String(passage)];
  const [before, root] = [drawn, byId("text")];
  drawn = new Map();
  for (const chunk of shown ? chunksOf(shown, passage) : []) {
    if (!shown) break;
    const mentions = shown.mentions.filter((each) => overlap(each, chunk));
    const key = JSON.stringify([shown.name, chunk, mentions.map(String).sort()]);
    const node = before.get(key) ?? drawChunk(shown, chunk, mentions);
    node.className = !passage || chunk[0] < passage[0] ? "" : chunk[0] < passage[1] ? "passage" : "after";
    drawn.set(key, node);
  }
  for (const [key, node] of before) if (!drawn.has(key)) node.remove();
  [...drawn.values()].forEach((node, at) => {
    if (root.children[at] !== node) root.insertBefore(node, root.children[at] ?? null);
  });
}

/** @param {number} at */
const tokenElement = (at) => /** @type {HTMLElement} */ (byId("text").querySelector(`[data-token="${at}"]`));

/**
 * Outline the target, and underline the other mentions of its entity.
 * @type {(target: Span | null, mention: Mention | undefined, other: Span | null) => void}
 */
export function highlight(target, mention, other) {
  const root = byId("text");
  for (const node of root.querySelectorAll(".target, .kin, .selected"))
    node.classList.remove("target", "kin", "selected");
  for (const node of root.querySelectorAll(other ? `[data-span="${other}"]` : `[data-entity="${mention?.[2]}"]`)) {
    node.classList.add("kin");
  }
  if (!target) return;
  if (same(mention, target))
    for (const node of root.querySelectorAll(`[data-span="${target}"]`)) node.classList.add("target");
  else for (let at = target[0]; at < target[1]; at++) tokenElement(at).classList.add("selected");
}

/** @param {number} token */
export function isInView(token) {
  const [frame, box] = [byId("reader"), tokenElement(token)].map((node) => node.getBoundingClientRect());
  return box.top >= frame.top && box.bottom <= frame.bottom;
}

/**
 * The text moves only when it must, so that reading keeps its place.
 * @param {number} token
 * @param {number} height Where to put it, as a share of the way down.
 */
export function reveal(token, height = 0.4, always = false) {
  if (!always && isInView(token)) return;
  const frame = byId("reader").getBoundingClientRect();
  byId("reader").scrollTop += tokenElement(token).getBoundingClientRect().top - frame.top - frame.height * height;
}
