// Reading and changing a shown document's mentions. Nothing here touches the page or the server.

/** @typedef {Span | Mention} Place */

/** @type {(one?: Place | null, other?: Place | null) => boolean} */
export const same = (one, other) => Boolean(one && other && one[0] === other[0] && one[1] === other[1]);
/** @type {(one: Place, other: Place) => number} */
export const order = (one, other) => one[0] - other[0] || one[1] - other[1];
/** @type {(one: Place, other: Place) => boolean} */
export const overlap = (one, other) => one[0] < other[1] && other[0] < one[1];
/** @type {(place: Place) => Span} */
export const spanOf = ([start, end]) => [start, end];
/** @type {(passage: Span) => (place: Place) => boolean} */
export const within = (passage) => (place) => passage[0] <= place[0] && place[0] < passage[1];

/** @type {(shown: Shown) => Mention[]} */
export const standing = (shown) => shown.mentions.filter((each) => each[3] !== "withdrawn").sort(order);
/** @type {(shown: Shown, span: Place | null) => Mention | undefined} */
export const mentionAt = (shown, span) => shown.mentions.find((each) => each[3] !== "withdrawn" && same(each, span));
/** @type {(shown: Shown, entity: number) => Mention[]} */
export const mentionsOf = (shown, entity) =>
  shown.mentions.filter((each) => each[2] === entity && each[3] !== "withdrawn").sort(order);

/** @type {(shown: Shown, start: number, end: number) => string} */
const textOf = (shown, start, end) =>
  shown.tokens
    .slice(start, end)
    .map((token, at) => (at && shown.gaps[start + at] ? " " : "") + token)
    .join("");

/** @type {(shown: Shown, place: Place) => string} */
export function words(shown, [start, end]) {
  if (end - start <= 14) return textOf(shown, start, end);
  return `${textOf(shown, start, start + 8)} … ${textOf(shown, end - 4, end)}`;
}

export const CONTEXT_WORDS = 8;

/** @type {(shown: Shown, place: Place) => string[]} */
export function context(shown, [start, end]) {
  /** @type {(at: number) => string} */
  const space = (at) => (shown.gaps[at] ? " " : "");
  const before = textOf(shown, Math.max(start - CONTEXT_WORDS, 0), start) + space(start);
  return [before, words(shown, [start, end]), space(end) + textOf(shown, end, end + CONTEXT_WORDS)];
}

const PRONOUN =
  /^(i|me|my|we|us|our|you|your|he|him|his|she|her|it|its|they|them|their|this|that|these|those|\w+sel(f|ves))$/i;

/**
 * The name that somebody typed, else the first proper name, else the first phrase that is no pronoun.
 * @type {(shown: Shown, members: Mention[]) => string}
 */
export function nameOf(shown, members) {
  if (shown.names[members[0][2]]) return shown.names[members[0][2]];
  const phrases = members.map((each) => words(shown, each)).filter((each) => !PRONOUN.test(each));
  const isProper = /^(?!The |An? )(\p{Lu}\S* ?)+$/u;
  return phrases.find((each) => isProper.test(each)) ?? phrases[0] ?? words(shown, members[0]);
}

/**
 * The document as the server will have it after an edit, but for the suggestions that follow from it.
 * @type {(shown: Shown, action: Action) => Shown}
 */
export function applied(shown, { kind, entity = 0, into = 0, name = "", mentions = [], dropped = [] }) {
  if (kind === "rename") return { ...shown, names: { ...shown.names, [entity]: name } };
  if (kind === "merge") {
    return {
      ...shown,
      mentions: shown.mentions.map(([start, end, own, state]) => [start, end, own === entity ? into : own, state]),
    };
  }
  const named = new Set([...mentions, ...dropped].map(String));
  const kept = shown.mentions.filter(([start, end]) => !named.has(`${start},${end}`));
  /** @type {Mention[]} */
  const placed = mentions.map(([start, end]) => [start, end, entity, "checked"]);
  return { ...shown, mentions: [...kept, ...placed], last: Math.max(shown.last, entity) };
}

/**
 * Entity number n is at place n - 1, as the server takes them.
 * @type {(mentions: Mention[]) => Span[][]}
 */
export function byNumber(mentions) {
  /** @type {Span[][]} */
  const clusters = Array.from({ length: Math.max(0, ...mentions.map((each) => each[2])) }, () => []);
  for (const each of mentions) clusters[each[2] - 1].push(spanOf(each));
  return clusters;
}
