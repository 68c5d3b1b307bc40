// The list of documents.
import { ask, button, byId, element } from "./elements.js";

export async function chooseDocument(load, go) {
  const dialog = byId("library");
  const search = byId("search");
  const open = (mode, name) => () => {
    dialog.close();
    go(mode, name);
  };
  async function fill() {
    const wanted = search.value;
    const { documents = [], total } = await load(wanted);
    if (wanted !== search.value) return;
    const rows = documents.map(({ name, tokens, answers, complete, test }) => {
      const state = test ? "test set" : complete ? "complete" : answers ? `${answers} answered` : `${tokens} tokens`;
      const actions = [!complete && button({ label: "Read", run: open("read", name) }), button({ label: "Review", run: open("review", name) })];
      return element("tr", {}, element("td", {}, name), element("td", {}, element("small", {}, state)), element("td", {}, ...actions));
    });
    byId("documents").replaceChildren(...rows);
    byId("more").textContent = total > rows.length ? `${total - rows.length} more. Type part of a name to find them.` : "";
  }
  search.oninput = fill;
  search.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    dialog.querySelector("td button")?.click();
  };
  await fill();
  await ask(dialog);
}
