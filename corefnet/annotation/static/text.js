// The document's text with its mentions marked, and the way back from a selection to tokens.
import { byId, element } from "./elements.js";

export const same = (one, other) => Boolean(one && other) && one[0] === other[0] && one[1] === other[1];
export const order = (one, other) => one[0] - other[0] || one[1] - other[1];
export const clusterOf = (shown, span) => shown.clusters.find((cluster) => cluster.some((each) => same(each, span))) ?? [span];

export function words(shown, [start, end]) {
  const parts = shown.tokens.slice(start, end).map((token, at) => (at && shown.gaps[start + at] ? " " : "") + token);
  const text = parts.join("");
  return text.length > 90 ? `${text.slice(0, 55)} … ${text.slice(-30)}` : text;
}

// Entities of one mention get no number, which keeps the text readable.
export function entityNumbers(shown) {
  const numbers = new Map();
  shown.clusters.filter((cluster) => cluster.length > 1).forEach((cluster, at) => cluster.forEach((span) => numbers.set(String(span), at + 1)));
  return numbers;
}

// Entities show as a, b, … aa, because digits are the keys of the candidates.
export const letters = (number) => (number > 26 ? letters(Math.floor((number - 1) / 26)) : "") + String.fromCharCode(97 + ((number - 1) % 26));

function marksOf(shown, { asked, proposed, candidates = [] }) {
  const numbers = entityNumbers(shown);
  const answered = new Set(shown.answered.map(String));
  const keys = new Map(candidates.map(({ span }, at) => [String(span), at + 1]));
  const lead = proposed ?? (candidates.length ? null : asked);
  const kin = new Set(lead ? clusterOf(shown, lead).map(String) : []);
  const spans = [...shown.clusters.flat(), asked, proposed, ...candidates.map(({ span }) => span)].filter(Boolean);
  return [...new Map(spans.map((span) => [String(span), span]))].map(([id, span]) => {
    const classes = { asked: same(span, asked), proposed: same(span, proposed), kin: kin.has(id), answered: answered.has(id), lone: !numbers.has(id) };
    return { span, number: numbers.get(id), key: keys.get(id), className: Object.keys(classes).filter((name) => classes[name]).join(" ") };
  });
}

function markElement({ span, number, key, className }, isFirstPiece) {
  const mark = element("mark", { className });
  mark.dataset.span = span;
  mark.style.setProperty("--hue", ((number ?? 0) * 137) % 360);
  if (number) mark.dataset.entity = letters(number);
  if (key && isFirstPiece) mark.dataset.key = key;
  return mark;
}

export function drawText(shown, highlights) {
  const starting = Map.groupBy(marksOf(shown, highlights), (mark) => mark.span[0]);
  const root = element("p", { id: "text" });
  const open = [];
  const inner = () => open.at(-1)?.node ?? root;
  let crossing = [];
  const { passage } = highlights;
  shown.tokens.forEach((token, at) => {
    if (shown.gaps[at]) inner().append(shown.gaps[at]);
    for (const mark of [...crossing, ...(starting.get(at) ?? [])].sort((one, other) => other.span[1] - one.span[1])) {
      const node = markElement(mark, mark.span[0] === at);
      inner().append(node);
      open.push({ mark, node });
    }
    const word = element("span", { className: passage && (at < passage[0] || at >= passage[1]) ? "outside" : "" }, token);
    word.dataset.token = at;
    inner().append(word);
    // A mention that crosses one which ends here is closed with it, and opened again.
    const ending = open.findIndex(({ mark }) => mark.span[1] === at + 1);
    crossing = ending < 0 ? [] : open.splice(ending).map(({ mark }) => mark).filter((mark) => mark.span[1] > at + 1);
  });
  byId("text").replaceWith(root);
}

export const tokenElement = (at) => document.querySelector(`[data-token="${at}"]`);

// The text moves only when it must, so that reading in order keeps its place.
export function reveal(span, alsoWanted) {
  const reader = byId("reader");
  const frame = reader.getBoundingClientRect();
  const [top, otherTop] = [span, alsoWanted ?? span].map(([start]) => tokenElement(start).getBoundingClientRect().top - frame.top);
  const fits = top - otherTop < frame.height * 0.72;
  if (top < frame.height * 0.08 || top > frame.height * 0.8 || (fits && otherTop < 8)) {
    reader.scrollTop += top - Math.max(frame.height * 0.45, fits ? top - otherTop + 24 : 0);
  }
}

export function light(spans) {
  const ids = new Set(spans.map(String));
  for (const mark of document.querySelectorAll("mark")) mark.classList.toggle("lit", ids.has(mark.dataset.span));
}

export const spanAt = (target) => target.closest("mark")?.dataset.span.split(",").map(Number);

export function selectedSpan() {
  const selection = getSelection();
  if (selection.isCollapsed) return null;
  const range = selection.getRangeAt(0);
  const touched = [...document.querySelectorAll("[data-token]")].filter((word) => {
    const text = word.firstChild;
    const onlyTouches = (range.startContainer === text && range.startOffset === text.length) || (range.endContainer === text && range.endOffset === 0);
    return range.intersectsNode(text) && !onlyTouches;
  });
  return touched.length ? [Number(touched[0].dataset.token), Number(touched.at(-1).dataset.token) + 1] : null;
}
