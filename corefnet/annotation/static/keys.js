// A key's name, whatever the keyboard's layout.

/** @type {Record<string, string>} */
const NAMED = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc", Enter: "Enter" };
/** @type {Record<string, string>} */
const PLACES = { Comma: ",", Period: ".", Slash: "/" };

/** @param {KeyboardEvent} event */
export function keyName({ key, code, shiftKey }) {
  if (/^[\d?/,.]$/.test(key)) return key;
  // A letter of another script, or a French digit key, stands for the key in its place on an English keyboard.
  if (/^Digit\d$/.test(code) && !shiftKey) return code.slice(5);
  const letter = /^[a-z]$/i.test(key) ? key.toUpperCase() : /^Key([A-Z])$/.exec(code)?.[1];
  const name = NAMED[key] ?? letter;
  return name ? (shiftKey ? "Shift+" : "") + name : (PLACES[code] ?? "");
}
