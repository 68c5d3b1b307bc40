// The list of entities, which is also where one is picked by number or by name.
import { button, byId, element, inputById } from "./dom.js";
import { nameOf, standing, within } from "./mentions.js";
import { stepEntity } from "./selection.js";
import { state, update } from "./state.js";
import { hueOf } from "./text.js";

const LISTED = 30;
const PLACEHOLDERS = {
  put: "Put it in: number or name",
  merge: "Merge into: number or name",
  find: "/ Find an entity",
};
const search = inputById("search");

/** @type {{number: number, name: string, size: number, isHere: boolean}[]} */
let all = [];
/** @type {Panel["put"]} */
let put;
/** @type {Mention[] | undefined} */
let listedFor;
let drawnAs = "";

function found() {
  const typed = search.value.trim().toLowerCase();
  if (!typed) return all;
  if (!/^\d+$/.test(typed)) return all.filter(({ name }) => name.toLowerCase().includes(typed));
  return all.filter(({ number }) => String(number).startsWith(typed)).sort((one, other) => one.number - other.number);
}

/** @type {(entity: number, puts: boolean) => void} */
function choose(entity, puts) {
  const [shown, act] = [state.view.document, put];
  search.value = "";
  byId("reader").focus({ preventScroll: true });
  if (puts && act) act(entity);
  else if (shown) stepEntity(shown, entity, 1);
  if (state.picking) update({ picking: null });
}

function drawRows() {
  const rows = found();
  const key = JSON.stringify([rows.slice(0, LISTED), rows.length]);
  if (key === drawnAs) return;
  drawnAs = key;
  const items = rows.slice(0, LISTED).map(({ number, name, size }) => {
    const show = button({ label: name, run: () => choose(number, false) });
    show.prepend(element("b", {}, String(number)));
    show.append(element("small", {}, `× ${size}`));
    const place = button({ label: "Here", run: () => choose(number, true) });
    Object.assign(place, { className: "put", ariaLabel: `Here, in ${name}` });
    const item = element("li", {}, show, place);
    item.dataset.entity = String(number);
    item.style.setProperty("--hue", hueOf(number));
    return item;
  });
  if (rows.length > LISTED) items.push(element("li", {}, `${rows.length - LISTED} more. Search to find them.`));
  byId("entities").replaceChildren(...items);
}

/** @type {(shown: Shown | null, passage: Span | null, putting: Panel["put"]) => void} */
export function drawEntities(shown, passage, putting) {
  put = putting;
  if (
    listedFor !== shown?.mentions ||
    !shown ||
    all.some(({ number, name }) => (shown.names[number] || name) !== name)
  ) {
    listedFor = shown?.mentions;
    const groups = shown ? [...Map.groupBy(standing(shown), (each) => each[2])] : [];
    all = groups.map(([number, members]) => ({
      number,
      name: shown ? nameOf(shown, members) : "",
      size: members.length,
      isHere: Boolean(passage && members.some(within(passage))),
    }));
    all.sort((one, other) => Number(other.isHere) - Number(one.isHere) || one.number - other.number);
  }
  search.placeholder = PLACEHOLDERS[state.picking ?? "find"];
  search.hidden = !all.length;
  byId("entities").classList.toggle("putting", Boolean(put));
  if (state.picking) search.focus({ preventScroll: true });
  drawRows();
}

/** A number is taken as soon as no other entity's begins with it. */
function onTyped() {
  const [first, ...others] = found();
  if (state.picking && first && !others.length && String(first.number) === search.value) choose(first.number, true);
  drawRows();
}

/** @param {string} digit */
export function typeNumber(digit) {
  if (!put) return;
  update({ picking: state.picking ?? "put" });
  search.value = digit;
  onTyped();
}

export const findEntity = () => search.focus();

search.addEventListener("input", onTyped);
search.addEventListener("keydown", (event) => {
  event.stopPropagation();
  if (event.key === "Enter" && search.value && found().length) choose(found()[0].number, Boolean(state.picking));
  if (event.key === "Escape") {
    search.value = "";
    byId("reader").focus({ preventScroll: true });
    update({ picking: null });
  }
  if (event.key === "Enter") drawRows();
});
