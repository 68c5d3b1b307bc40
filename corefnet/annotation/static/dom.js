// Strings always become text nodes, so nothing from a document is ever read as markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean>} properties
 * @param {(Node | string | false | null | undefined)[]} children
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== false && child !== null && child !== undefined));
  return made;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @param {Command} command */
export function button({ key, label, run, main }) {
  const made = element("button", { type: "button", className: main ? "main" : "" });
  made.append(...(key ? [element("kbd", {}, key), " "] : []), label);
  // A click must not take the focus, which Enter would then press again, and a double click counts once.
  made.onmousedown = (event) => event.preventDefault();
  made.onclick = (event) => event.detail < 2 && run();
  return made;
}

/** @type {Record<string, {labels: string, commands: Command[]}>} */
const rows = {};

/**
 * The buttons stay if only what they do has changed, which keeps the focus and any click that is under way.
 * @type {(id: string, commands: Command[]) => void}
 */
export function drawButtons(id, commands) {
  const [labels, before] = [JSON.stringify(commands), rows[id]?.labels];
  rows[id] = { labels, commands };
  if (labels === before) return;
  byId(id).replaceChildren(...commands.map((each, at) => button({ ...each, run: () => rows[id].commands[at].run() })));
}

/**
 * Resolves with the value of the button that closed the dialog.
 * @param {string} id
 * @returns {Promise<string>}
 */
export function ask(id) {
  const dialog = /** @type {HTMLDialogElement} */ (byId(id));
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}

/**
 * @param {string} title
 * @param {Node[]} content
 */
export function openSheet(title, ...content) {
  byId("sheet-title").textContent = title;
  byId("sheet-body").replaceChildren(...content);
  return ask("sheet");
}

export const closeSheet = (value = "") => /** @type {HTMLDialogElement} */ (byId("sheet")).close(value);

/** @param {string[]} parts The text before a span, the span, and the text after it. */
export const inContext = ([before, own, after]) => element("q", {}, before, element("b", {}, own), after);

/**
 * @param {"notice" | "problem"} kind
 * @param {string} message
 */
export function say(kind, message) {
  byId(kind).textContent = message.charAt(0).toUpperCase() + message.slice(1);
}
