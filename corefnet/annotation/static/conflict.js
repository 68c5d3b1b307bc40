// Both readings, in context, when an edit would replace what somebody said before.
import { button, closeSheet, element, inContext, openSheet } from "./dom.js";

/** @typedef {{text: string, yours?: string, context: string[], author: string | null, time: string}} Fact */

/**
 * Resolves with whether the new reading is to replace the earlier one.
 * @param {{conflict: Fact[], contradicted: number}} reply
 */
export async function resolveConflict({ conflict, contradicted }) {
  const facts = conflict.map(({ text, yours, context, author, time }) =>
    element(
      "li",
      {},
      inContext(context),
      element("p", {}, `${author ? `${author}, ${new Date(time).toLocaleString()}` : "Imported"}: ${text}`),
      element("p", {}, `You: ${yours ?? "your answer says otherwise"}`),
    ),
  );
  if (contradicted > facts.length) facts.push(element("li", {}, `and ${contradicted - facts.length} more`));
  const choices = element(
    "p",
    { className: "row" },
    button({ label: "Keep the earlier reading", run: () => closeSheet() }),
    button({ label: "Replace it with mine", run: () => closeSheet("mine") }),
  );
  return (await openSheet("Two readings", element("ul", { className: "readings" }, ...facts), choices)) === "mine";
}
