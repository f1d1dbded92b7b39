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

// To the nearest item in the row below or above.
function stepRow(item, by) {
  const { top, left } = item.getBoundingClientRect();
  const distance = (box) => 100 * Math.abs(box.top - top) + Math.abs(box.left - left);
  const beyond = items()
    .map((each) => [each, each.getBoundingClientRect()])
    .filter(([, box]) => (box.top - top) * by > 1)
    .sort(([, a], [, b]) => distance(a) - distance(b));
  if (beyond.length) focus(beyond[0][0]);
  else step(item, by);
}

// Through the pictures of a group, and then on to the next item.
function stepPicture(item, target, by) {
  const pictures = [...item.querySelectorAll(".members .open")];
  const next = pictures[pictures.findIndex((each) => each.closest(".tile").contains(target)) + by];
  if (next) focus(next);
  else step(item, by);
}

function moveFocus(key, target, item) {
  const along = { N: 1, P: -1 }[key];
  const down = item && { ArrowDown: 1, ArrowUp: -1 }[key];
  const across = item && { ArrowRight: 1, ArrowLeft: -1 }[key];
  if (along) step(item, along);
  else if (down) stepRow(item, down);
  else if (across) stepPicture(item, target, across);
  return along || down || across;
}

function keyOf({ key, shiftKey }) {
  if (key === " ") return "Space";
  if (shiftKey && key.startsWith("Arrow")) return `Shift+${key}`;
  return key.length === 1 ? key.toUpperCase() : key;
}

function press(event) {
  byKeyboard = true;
  const { target } = event;
  // A key that is held down must not answer the question that it has just raised.
  if (event.repeat && event.key === "Enter") event.preventDefault();
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches("select, input:not([type=checkbox], [type=range])")) return;
  const key = keyOf(event);
  if (key.startsWith("Arrow") && target.type === "range") return;
  if (key === "Enter" && target.matches("a, button, summary")) return;
  if (key === "Space" && target.matches("button:not(.open), summary, [type=checkbox]")) return;
  const dialog = [...document.querySelectorAll("dialog[open]")].at(-1);
  if (!dialog && moveFocus(key, target, target.closest("[data-item]"))) return event.preventDefault();
  const answers = (control) => control.getAttribute("aria-keyshortcuts").split(" ").includes(key);
  // A control answers while the focus is in its item. Space goes only to the picture that has the focus.
  const isInReach = (control) => control.closest(key === "Space" ? ".tile" : "[data-item]")?.contains(target) ?? true;
  const control = [...(dialog ?? document).querySelectorAll("[aria-keyshortcuts]")].filter(answers).findLast(isInReach);
  if (!control || (event.repeat && !("repeats" in control.dataset))) return;
  event.preventDefault();
  if (control.type === "search") control.focus();
  else control.click();
}

// By the second click of a double one, another row or a question may lie under the pointer.
function dropSecondClick(event) {
  if (event.detail > 1 && event.target.closest("button:not([data-repeats])")) {
    event.stopPropagation();
    event.preventDefault();
  }
}

addEventListener("keydown", press);
// Space has ticked the picture, and must not open it as well.
addEventListener("keyup", (event) => event.key === " " && event.target.matches(".open") && event.preventDefault());
addEventListener("focusin", remember);
addEventListener("pointerdown", () => (byKeyboard = false));
addEventListener("click", dropSecondClick, true);
// Nor may that click move the focus, as from Cancel to Delete.
addEventListener(
  "mousedown",
  (event) => event.detail > 1 && event.target.closest("dialog.plan") && event.preventDefault(),
);

export const KEYS = {
  "In a list": [
    ["N, P", "Go to the next or the previous item"],
    ["Arrows", "Go from picture to picture"],
    ["Enter", "Open the picture in the viewer"],
    ["Space", "Tick the picture"],
    ["1 to 9", "Make that picture the keeper"],
    ["Q", "Move the ticked files to the quarantine"],
    ["K", "Always keep the group or folder, or stop keeping it"],
    ["H", "Heal a damaged file"],
    ["R, Delete", "Restore a file, or delete it"],
    ["X, A", "Select the item, or the whole page"],
    ["U", "Undo"],
    ["/", "Search"],
  ],
  "In the viewer": [
    ["←, →", "Go to the previous or the next picture"],
    ["Space, M", "Tick the picture, or make it the keeper"],
    ["F", "Flip between the two files"],
    ["O, S, D", "Show one file, both side by side, or their difference"],
    ["Y", "Accept the likely copy that you see"],
    ["Z, +, −", "Zoom. Shift and an arrow move the picture"],
    ["0, 1", "Show the whole picture, or show it at 100%"],
    ["P, V", "Play or pause videos, or give them the full screen"],
    ["I", "Show or hide the details"],
    ["Esc", "Close"],
  ],
};
