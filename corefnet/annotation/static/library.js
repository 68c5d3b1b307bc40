// The list of documents, a page at a time.
import { button, closeSheet, element, openSheet } from "./dom.js";
import { get } from "./server.js";
import { go } from "./sync.js";

const PAGE = 50;
const STATES = {
  "": "Any state",
  new: "New",
  begun: "Begun",
  skipped: "Skipped",
  complete: "Complete",
  test: "Test set",
};
const ORDERS = {
  added: "As added",
  name: "By name",
  revision: "Latest work first",
  read: "Most read first",
  tokens: "Longest first",
};

/** @typedef {{name: string, state: string, read: number, tokens: number}} Row */

/** @type {(label: string, choices: Record<string, string>) => HTMLSelectElement} */
const menu = (label, choices) =>
  element(
    "select",
    { ariaLabel: label },
    ...Object.entries(choices).map(([value, text]) => element("option", { value }, text)),
  );

/** @param {Row} row */
function rowOf({ name, state, read, tokens }) {
  function open() {
    closeSheet();
    go(name);
  }
  const cells = [button({ label: name, run: open }), state, `${read} of ${tokens}`];
  return element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
}

export function openLibrary() {
  const search = element("input", { type: "search", placeholder: "Find a document", ariaLabel: "Find a document" });
  const [state, order] = [menu("State", STATES), menu("Order", ORDERS)];
  const [rows, paging] = [element("tbody"), element("p", { className: "row" })];
  let latest = 0;

  /** @param {number} start */
  async function show(start) {
    const request = ++latest;
    const reply = await get("documents", {
      search: search.value,
      state: state.value,
      order: order.value,
      start,
      count: PAGE,
    });
    if (request !== latest || !reply.ok) return;
    const end = start + reply.documents.length;
    rows.replaceChildren(...reply.documents.map(rowOf));
    paging.replaceChildren(reply.total ? `${start + 1} to ${end} of ${reply.total}` : "No document matches.");
    if (start) paging.append(button({ label: "Previous page", run: () => show(start - PAGE) }));
    if (end < reply.total) paging.append(button({ label: "Next page", run: () => show(end) }));
  }

  search.oninput = state.onchange = order.onchange = () => show(0);
  const headings = ["Document", "State", "Tokens confirmed"].map((text) => element("th", {}, text));
  const table = element("table", {}, element("thead", {}, element("tr", {}, ...headings)), rows);
  openSheet("Documents", element("p", { className: "row" }, search, state, order), paging, table);
  search.focus();
  show(0);
}
