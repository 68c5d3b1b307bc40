// Many mentions at once: the later copies of an entity's words, each in a line of context.
import { byId, element, inContext, say } from "./dom.js";
import { CONTEXT_WORDS, context, mentionsOf, nameOf } from "./mentions.js";
import { get } from "./server.js";
import { state, update } from "./state.js";
import { act } from "./sync.js";

/** @typedef {NonNullable<typeof state.copies>} Copies */

/** @type {(shown: Shown, entity: number) => Promise<void>} */
export async function openCopies(shown, entity) {
  const { spans = [] } = await get("copies", { document: shown.name, entity });
  if (spans.length) update({ copies: { entity, spans, struck: new Set(), at: 0 } });
  else say("notice", "No unchecked copy of this entity’s checked mentions is left.");
}

/** @type {(copies: Copies, at: number) => void} */
function strike(copies, at) {
  if (!copies.struck.delete(at)) copies.struck.add(at);
  update({ copies: { ...copies, at } });
}

/** @type {(shown: Shown, copies: Copies) => Panel} */
export function copiesPanel(shown, copies) {
  const { entity, spans, struck, at } = copies;
  const [mentions, dropped] = [false, true].map((is) => spans.filter((_, place) => struck.has(place) === is));
  const words = spans.reduce((sum, [start, end]) => sum + end - start + 2 * CONTEXT_WORDS, 0);
  /** @param {number} by */
  const step = (by) => update({ copies: { ...copies, at: Math.min(Math.max(at + by, 0), spans.length - 1) } });
  function confirm() {
    act({ kind: "copies", entity, mentions, dropped, words }, `${mentions.length} mention(s) are in entity ${entity}.`);
    update({ copies: null });
  }
  return {
    prompt: `Are these all entity ${entity}, ${nameOf(shown, mentionsOf(shown, entity))}?`,
    hint: "Strike out each line where the bold words are not a whole mention of it.",
    commands: [
      { key: "Enter", label: `Confirm ${mentions.length} of ${spans.length}`, main: true, run: confirm },
      { key: "X", label: "Strike out, or restore", run: () => strike(copies, at) },
      { key: "←", label: "Previous", run: () => step(-1) },
      { key: "→", label: "Next", run: () => step(1) },
      state.view.task?.kind !== "copies" && { key: "Esc", label: "Back", run: () => update({ copies: null }) },
    ],
  };
}

/** @type {(shown: Shown | null, copies: Copies | null) => void} */
export function drawCopies(shown, copies) {
  [byId("copies").hidden, byId("text").hidden] = [!copies, Boolean(copies)];
  if (!shown || !copies) return;
  const lines = copies.spans.map((span, at) => {
    const box = element("input", { type: "checkbox", checked: !copies.struck.has(at), tabIndex: -1 });
    box.onclick = (event) => (event.detail < 2 ? strike(copies, at) : event.preventDefault());
    return element(
      "li",
      { className: at === copies.at ? "target" : "" },
      element("label", {}, box, inContext(context(shown, span))),
    );
  });
  byId("copies").replaceChildren(...lines);
  lines[copies.at].scrollIntoView({ block: "nearest" });
}
