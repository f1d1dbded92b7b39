// Two pictures in one place: by flicker, as a difference map, fitted or at 100%.

import { ask, button, el, modal } from "./dom.js";
import { canShow, facts, mark, nameOf } from "./cards.js";

const FITTED_SIDE = 2000;
const FLICKER_MS = 600;

// The server undoes the file's turn, so a region of the file is turned back with it.
function unturned([left, top, right, bottom], turn) {
  if (turn & 2) [top, bottom] = [1 - bottom, 1 - top];
  if (turn & 1) [left, right] = [1 - right, 1 - left];
  return turn & 4 ? [top, left, bottom, right] : [left, top, right, bottom];
}

export function compareButton(file, other, labels, region) {
  const opener = button("Compare", () => compare(file, other, labels, region));
  opener.disabled = !canShow(file) || !canShow(other);
  return opener;
}

function compare(file, other, [fileLabel, otherLabel], region) {
  const base = `page/pairs/${file.id}/${other.id}`;
  const names = { file: fileLabel, other: otherLabel, flicker: "Flicker", difference: "Difference" };
  const notes = {
    file: `${fileLabel}: ${nameOf(file)} · ${facts(file)}`,
    other: `${otherLabel}: ${nameOf(other)} · ${facts(other)}`,
    difference: "Black is equal; red, then yellow, is more different. Faint speckle is compression.",
  };
  const layers = Object.fromEntries(Object.keys(notes).map((view) => [view, el("img", { alt: "" })]));
  const frame = el("div.frame", {}, Object.values(layers));
  const stage = el("div.stage", { tabIndex: 0, "aria-label": "The pictures" }, frame);
  const caption = el("p.caption");
  const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
  let mode = still ? "file" : "flicker";
  let shown = "file";
  let zoomed = false;
  let centre = [0.5, 0.5];

  const modes = Object.entries(names).map(([key, label]) => [key, button(label, () => choose(key))]);
  const zoom = button("100%", () => setZoom(!zoomed));

  function draw() {
    for (const [view, image] of Object.entries(layers)) {
      const address = `${base}/${view}?side=${zoomed ? 0 : FITTED_SIDE}&v=${file.version}${other.version}`;
      const wanted = view === shown || (mode === "flicker" && view !== "difference");
      if (wanted && image.getAttribute("src") !== address) image.src = address;
      image.hidden = view !== shown;
    }
    for (const [key, control] of modes) control.setAttribute("aria-pressed", key === mode);
    zoom.setAttribute("aria-pressed", zoomed);
    const { complete, naturalWidth } = layers[shown];
    caption.textContent = !complete ? "Loading…" : naturalWidth ? notes[shown] : "It cannot be shown.";
  }

  function choose(key) {
    mode = key;
    shown = key === "flicker" ? "file" : key;
    draw();
  }

  function setZoom(on) {
    zoomed = on;
    const pixels = Math.max(file.width, file.height, other.width, other.height);
    const width = (pixels * other.width) / Math.max(other.width, other.height);
    frame.style.width = on ? `${width}px` : "";
    stage.classList.toggle("zoomed", on);
    const [x, y] = centre;
    stage.scrollTo(x * stage.scrollWidth - stage.clientWidth / 2, y * stage.scrollHeight - stage.clientHeight / 2);
    if (on) stage.focus();
    draw();
  }

  frame.style.setProperty("--shape", other.width / other.height);
  frame.onclick = (event) => {
    const box = frame.getBoundingClientRect();
    centre = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
    setZoom(!zoomed);
  };
  for (const image of Object.values(layers)) image.onload = image.onerror = draw;

  const tools = el("div.actions", {}, modes.map(([, control]) => control), zoom);
  const keys = el("p.keys.muted", {}, "Keys: 1 and 2 show each, F flickers, D is the difference, Z zooms, Esc closes.");
  const head = el("header", {}, tools, button("Close", () => dialog.close()));
  const dialog = modal("compare", `Compare ${nameOf(file)}`, head, stage, caption, keys);
  dialog.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const key = { 1: "file", 2: "other", f: "flicker", d: "difference" }[event.key.toLowerCase()];
    if (key) choose(key);
    if (event.key.toLowerCase() === "z") setZoom(!zoomed);
  };
  const timer = setInterval(() => {
    if (mode !== "flicker") return;
    shown = shown === "file" ? "other" : "file";
    draw();
  }, FLICKER_MS);
  dialog.addEventListener("close", () => clearInterval(timer));
  draw();

  ask(base).then(({ turn, orientation, taken }) => {
    if (taken[0]) notes.file += ` · taken ${taken[0]}`;
    if (taken[1]) notes.other += ` · taken ${taken[1]}`;
    if (turn) notes.file += ` · ${orientation}, shown aligned`;
    if (region) {
      const [left, top, right, bottom] = unturned(region, turn);
      centre = [(left + right) / 2, (top + bottom) / 2];
      frame.append(mark([left, top, right, bottom]));
    }
    draw();
  }, draw);
}
