// Strings always become text nodes, so nothing from a document is ever read as markup.
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

export const byId = (id) => document.getElementById(id);

export function button({ key, label, run, main, pressed }) {
  const made = element("button", { type: "button", className: main ? "main" : "" }, key && element("kbd", {}, key), key && " ");
  made.append(...[label].flat());
  if (pressed !== undefined) made.ariaPressed = String(pressed);
  // A click must not take the focus or the selection: Enter and the marked words belong to the question.
  made.onmousedown = (event) => event.preventDefault();
  made.onclick = run;
  return made;
}

export function ask(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}
