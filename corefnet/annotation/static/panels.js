// What can be done in each mode. A panel is a prompt, commands with their keys, and what a click on a mention does.
import { element } from "./elements.js";
import { clusterOf, entityNumbers, letters, order, same, words } from "./text.js";

const quoted = (shown, span) => element("b", {}, words(shown, span));

function entityLabel(shown, span, numbers, note) {
  const others = new Set(clusterOf(shown, span).map((each) => words(shown, each)));
  others.delete(words(shown, span));
  const names = [...others].sort((one, other) => /^\p{Lu}.{3}/u.test(other) - /^\p{Lu}.{3}/u.test(one)).slice(0, 3);
  const number = numbers.get(String(span));
  return [
    element("span", { className: "words" }, words(shown, span), number && element("sub", {}, letters(number)), " ", element("small", {}, names.join(", "))),
    element("small", {}, note),
  ];
}

function linkTo(mention, other, accepted) {
  if (!other || order(other, mention) < 0) return { kind: "link", mention, antecedent: other, accepted };
  return { kind: "pair", mention, other, same: true, accepted };
}

function selectionCommands({ selection, act }, mention, accepted) {
  const isOther = mention && !same(mention, selection);
  return [
    { key: "M", label: "Add as a mention", main: true, run: () => act({ kind: "mention", mention: selection, valid: true }) },
    isOther && { key: "B", label: "Make it the boundary", run: () => act({ kind: "boundary", mention, to: selection, accepted }) },
    isOther && { key: "A", label: "It is the antecedent", run: () => act(linkTo(mention, selection, accepted)) },
  ];
}

function antecedentPanel({ screen: { document: shown, question }, act }) {
  const { mention, proposal, candidates } = question;
  const link = (other) => act(linkTo(mention, other, other ? Boolean(proposal) && clusterOf(shown, proposal).some((each) => same(each, other) && !same(each, mention)) : !proposal));
  const numbers = entityNumbers(shown);
  return {
    prompt: proposal ? ["Does ", quoted(shown, mention), " refer to ", quoted(shown, proposal), "?"] : ["Does ", quoted(shown, mention), " start a new entity?"],
    commands: [
      { key: "Enter", label: "Yes", main: true, run: () => link(proposal) },
      { key: "N", label: "New entity", run: () => link(null) },
      { key: "X", label: "Not a mention", run: () => act({ kind: "mention", mention, valid: false, accepted: false }) },
      { key: "S", label: "Skip", run: () => act({ kind: "skip", mention }) },
    ],
    choices: candidates.map(({ span, chance }, at) => ({
      key: String(at + 1),
      label: entityLabel(shown, span, numbers, chance >= 0.01 ? `${Math.round(100 * chance)}%` : ""),
      spans: clusterOf(shown, span),
      run: () => link(span),
    })),
    help: "Click any other mention to pick it. Drag over words to add a mention or fix the boundary.",
    highlights: { asked: mention, proposed: proposal, candidates, passage: question.passage },
    onMention: (span) => same(span, mention) || link(span),
  };
}

function pairPanel({ screen: { document: shown, question }, act }) {
  const { mention, other } = question;
  const answer = (verdict) => act({ kind: "pair", mention, other, same: verdict, accepted: verdict === question.same });
  return {
    prompt: ["Does ", quoted(shown, mention), " refer to ", quoted(shown, other), "?"],
    commands: [
      { key: "Enter", label: "Yes", main: true, run: () => answer(true) },
      { key: "N", label: "No", run: () => answer(false) },
      { key: "X", label: "The first is not a mention", run: () => act({ kind: "mention", mention, valid: false, accepted: false }) },
      { key: "S", label: "Skip", run: () => act({ kind: "skip", mention }) },
    ],
    highlights: { asked: mention, proposed: other },
  };
}

function passagePanel({ screen: { question }, act }) {
  return {
    prompt: ["Is every mention in this passage marked?"],
    commands: [{ key: "Enter", label: "Yes, read on", main: true, run: () => act({ kind: "passage", passage: question.passage }) }],
    help: "The passage is the text that is not faded. Drag over the words of a missed mention to add it.",
    highlights: { passage: question.passage },
  };
}

function completedPanel({ screen: { document: shown }, act }) {
  return {
    prompt: [shown.test ? "This document is in the test set." : "This document is complete."],
    commands: [
      { key: "T", label: shown.test ? "Take out of the test set" : "Set aside for the test set", run: () => act({ kind: "set_aside", test: !shown.test }) },
      !shown.test && { key: "E", label: "Reopen to edit", run: () => act({ kind: "reopen" }) },
    ],
    help: "A test document is never asked about or trained on. It is scored after each retraining.",
  };
}

function reviewPanel(page) {
  const { screen: { document: shown }, focus, pending, act, update } = page;
  const mentions = shown.clusters.flat().sort(order);
  const at = mentions.findIndex((span) => same(span, focus));
  const step = (by) => update({ focus: mentions.at(at < 0 ? Math.min(by, 0) : (at + by) % mentions.length), pending: null });
  const cluster = focus ? clusterOf(shown, focus) : [];
  const isShared = cluster.length > 1 && !shown.complete;
  // Most of a cluster is the model's guess, and must not be stored as an answer. So what stays behind is named by the
  // mentions that answers tie to the moving ones, or else by its first.
  const movedApart = (moving, ...joining) => {
    const moves = (span) => moving.some((each) => same(each, span));
    const stays = (span) => !moves(span);
    const tied = shown.linked.filter((each) => each.some(moves)).flat().filter(stays);
    const behind = tied.length ? tied : cluster.filter(stays).slice(0, 1);
    return act({ kind: "group", clusters: [[...moving, ...joining], behind].filter((each) => each.length) });
  };
  const pick = (span) => {
    if (!pending || cluster.some((each) => same(each, span))) return update({ focus: span, pending: null });
    if (pending === "merge") return act({ kind: "group", clusters: [[cluster[0], clusterOf(shown, span)[0]]] });
    return movedApart([focus], span);
  };
  const numbers = entityNumbers(shown);
  const distance = (other) => Math.min(...other.map(([start]) => Math.abs(start - focus[0])));
  const listed = pending ? shown.clusters.filter((other) => other !== cluster).sort((one, other) => distance(one) - distance(other)) : shown.clusters.filter((each) => each.length > 1);
  const editing = {
    prompt: !focus ? ["Check the clusters, then mark the document complete."] : pending ? [pending === "merge" ? "Merge the entity of " : "Move ", quoted(shown, focus), " into which entity?"] : [quoted(shown, focus)],
    commands: [
      focus && { key: "L", label: "Move to…", run: () => update({ pending: "move" }) },
      focus && { key: "G", label: "Merge with…", run: () => update({ pending: "merge" }) },
      isShared && !same(cluster[0], focus) && { key: "N", label: "New entity", run: () => act({ kind: "link", mention: focus, antecedent: null }) },
      isShared && { key: "K", label: "Take out", run: () => movedApart([focus]) },
      isShared && !same(cluster[0], focus) && { key: "P", label: "Split from here on", run: () => movedApart(cluster.filter((span) => order(span, focus) >= 0)) },
      focus && { key: "X", label: "Not a mention", run: () => act({ kind: "mention", mention: focus, valid: false }) },
      shown.scored && !pending && { key: "C", label: "Mark complete, as shown", main: true, run: () => act({ kind: "complete", clusters: shown.clusters }) },
    ],
    help: pending ? "Press its key or click one of its mentions. Esc goes back." : shown.scored ? "Solid lines are answers, and dotted ones the model's guesses. Drag over words to add a mention or fix a boundary." : "The model is still reading this document.",
  };
  const panel = shown.complete ? completedPanel(page) : editing;
  return {
    ...panel,
    commands: [
      mentions.length && { key: "←", label: "Previous", run: () => step(-1) },
      mentions.length && { key: "→", label: "Next", run: () => step(1) },
      ...panel.commands,
    ],
    choices: listed.map((each, place) => ({
      key: pending && place < 9 ? String(place + 1) : undefined,
      label: entityLabel(shown, each[0], numbers, `× ${each.length}`),
      spans: each,
      run: () => pick(each[0]),
    })),
    highlights: { asked: focus },
    onMention: pick,
  };
}

function idlePanel({ screen, go }) {
  if (screen.waiting) return { prompt: ["The model is reading. The first question takes a few seconds."] };
  if (!screen.document) return { prompt: ["Nothing is left to ask."], help: "Review documents and mark them complete, add texts, or export the project." };
  return {
    prompt: ["You have reached the end of this document."],
    commands: [{ key: "Enter", label: "Review it", main: true, run: () => go("review", screen.document.name) }],
  };
}

export function panelFor(page) {
  const { mode, screen, selection } = page;
  const asking = { antecedent: antecedentPanel, pair: pairPanel, passage: passagePanel }[screen.question?.kind];
  const panel = (mode === "review" ? reviewPanel : (asking ?? idlePanel))(page);
  if (!selection || !screen.document || screen.document.complete) return panel;
  const commands = selectionCommands(page, panel.highlights?.asked, screen.question?.mention ? false : undefined);
  return { ...panel, prompt: ["Selected: ", quoted(screen.document, selection)], commands, choices: [], help: "Esc goes back." };
}
