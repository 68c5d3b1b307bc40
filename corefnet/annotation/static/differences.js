// Where two people read a passage differently, and a button for each reading.
import { button, element, inContext, openSheet, say } from "./dom.js";
import { get, newKey, post } from "./server.js";
import { state } from "./state.js";
import { refresh } from "./sync.js";

/** @typedef {{author: string, text: string, action: Action}} Reading */
/** @typedef {{document: string, revision: number, context: string[], readings: Reading[]}} Difference */

export async function openDifferences() {
  const [list, count] = [element("ul", { className: "readings" }), element("p", { role: "status" })];

  /** @type {(difference: Difference, reading: Reading) => Promise<void>} */
  async function settle({ document, revision }, { action }) {
    const reply = await post("actions", { key: newKey(), author: state.author, document, revision, action });
    say("problem", reply.ok ? "" : `Not saved: ${reply.error}`);
    await show(reply.ok ? "" : `Not saved: ${reply.error} `);
  }

  /** @param {string} problem */
  async function show(problem) {
    const { differences = [], total = 0 } = await get("differences");
    count.textContent =
      problem + (total ? `${total} left. Choose the right reading of each.` : "Nothing is left to settle.");
    const items = /** @type {Difference[]} */ (differences).map((each) => {
      const choices = each.readings.map((reading) =>
        button({ label: `${reading.author}: ${reading.text}`, run: () => settle(each, reading) }),
      );
      return element(
        "li",
        {},
        element("small", {}, each.document),
        inContext(each.context),
        element("p", { className: "row" }, ...choices),
      );
    });
    list.replaceChildren(...items);
  }

  await show("");
  await openSheet("Differences between two readings", count, list);
  refresh();
}
