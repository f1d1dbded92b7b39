// The keys, the focus, and the guard against a click or a key that comes twice.

const items = () => [...document.querySelectorAll("[data-item]")];
const pageButton = (id) => document.querySelector(`#${id}:enabled`);
let byKeyboard = false;
let order = []; // the ids of the item that last had the focus, of those after it, and of those before

function focus(element) {
  element?.focus({ preventScroll: true });
  if (byKeyboard) element?.scrollIntoView({ block: "nearest" });
}

export const focusFirstItem = () => focus(items()[0] ?? document.querySelector("main h1"));

function remember(event) {
  const item = event.target.closest?.("[data-item]");
  if (!item) return;
  const all = items();
  const at = all.indexOf(item);
  order = [...all.slice(at), ...all.slice(0, at).reverse()].map((each) => each.dataset.item);
}

// If what had the focus is gone, it goes to the same item, or else to the next. Call after a redraw.
export function keepFocus(hadFocus) {
  const active = document.activeElement;
  if (!hadFocus || document.querySelector("dialog[open]") || (active !== document.body && !active.disabled)) return;
  const left = new Map(items().map((each) => [each.dataset.item, each]));
  const next = left.get(order.find((id) => left.has(id))) ?? items()[0];
  focus(next ?? pageButton("next-page") ?? pageButton("previous-page") ?? document.querySelector("main h1"));
}

function step(item, by) {
  const all = items();
  const inView = all.find((each) => each.getBoundingClientRect().bottom > innerHeight / 4);
  const next = item ? all[all.indexOf(item) + by] : inView;
  if (next) focus(next);
  else pageButton(by > 0 ? "next-page" : "previous-page")?.click();
}

function press(event) {
  byKeyboard = true;
  const { target } = event;
  // A key that is held down must not answer the question that it has just raised.
  if (event.repeat && event.key === "Enter") event.preventDefault();
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches("select, input:not([type=checkbox])")) return;
  const dialog = document.querySelector("dialog[open]");
  const item = target.closest("[data-item]");
  const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
  const by = { N: 1, P: -1, ...(target === item && { ArrowDown: 1, ArrowUp: -1 }) }[key];
  if (by && !dialog) {
    event.preventDefault();
    return step(item, by);
  }
  const answers = (control) => control.getAttribute("aria-keyshortcuts").split(" ").includes(key);
  const isInReach = (control) => [null, item].includes(control.closest("[data-item]"));
  const control = [...(dialog ?? document).querySelectorAll("[aria-keyshortcuts]")].filter(answers).findLast(isInReach);
  if (!control || event.repeat) return;
  event.preventDefault();
  if (control.type === "search") control.focus();
  else control.click();
}

// By the second click of a double one, another row or a question may lie under the pointer.
function dropSecondClick(event) {
  if (event.detail > 1 && event.target.closest("button")) {
    event.stopPropagation();
    event.preventDefault();
  }
}

addEventListener("keydown", press);
addEventListener("focusin", remember);
addEventListener("pointerdown", () => (byKeyboard = false));
addEventListener("click", dropSecondClick, true);
// Nor may that click move the focus, as from Cancel to Delete.
addEventListener(
  "mousedown",
  (event) => event.detail > 1 && event.target.closest("dialog.plan") && event.preventDefault(),
);

export const KEYS = [
  ["N or ↓", "Next item, and on to the next page"],
  ["P or ↑", "Previous item"],
  ["K", "Keep all of a group, or a folder; lift a mark"],
  ["Q", "Quarantine a group's ticked files, or a folder's copies"],
  ["1 to 9", "Make that file the keeper"],
  ["R", "Restore"],
  ["Delete", "Purge"],
  ["C", "Compare"],
  ["X", "Select the item"],
  ["A", "Select the page"],
  ["U", "Undo what was just done, or the last batch"],
  ["/", "Search; Enter leads to the results"],
  ["Enter, Esc", "Answer a question, or leave it"],
];
