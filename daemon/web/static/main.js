// Show the section that the address names.

import { el } from "./dom.js";
import { groups } from "./groups.js";
import { overview } from "./overview.js";
import { quarantine } from "./quarantine.js";
import { lookUp, query } from "./query.js";

const SECTIONS = {
  overview,
  quarantine,
  duplicates: (page) => groups("duplicates", page),
  similar: (page) => groups("similar", page),
  query,
};
const main = document.querySelector("main");
let latest = 0;
let timer;
let shownState;

const controls = () => [...main.querySelectorAll("a, button, input")];

async function show(navigated) {
  const [wanted, page] = location.hash.slice(1).split("/");
  const name = Object.hasOwn(SECTIONS, wanted) ? wanted : "overview";
  const turn = ++latest;
  clearTimeout(timer);
  const { nodes, again, state } = await SECTIONS[name](Math.max(1, parseInt(page) || 1)).catch((error) => ({
    nodes: [el("p.panel.failed", {}, error.message)],
    again: 5000,
  }));
  if (turn !== latest) return;
  for (const link of document.querySelectorAll(".top a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  }
  if (navigated || !state || state !== shownState) {
    const focused = controls().indexOf(document.activeElement);
    main.replaceChildren(...nodes.filter(Boolean));
    shownState = state;
    if (navigated) scrollTo(0, 0);
    else if (focused >= 0) (controls()[focused] ?? main).focus({ preventScroll: true });
  }
  if (again) timer = setTimeout(show, again);
}

function take(event, [file]) {
  if (!file) return;
  event.preventDefault();
  location.hash = "#query";
  lookUp(file);
}

addEventListener("hashchange", () => show(true));
addEventListener("changed", async () => {
  await show(false);
  // The control that was used is gone, so the keyboard carries on from what is in view.
  if (!main.contains(document.activeElement)) {
    const inView = controls().find((node) => !node.disabled && node.getBoundingClientRect().top > 120);
    (inView ?? main).focus({ preventScroll: true });
  }
});
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => take(event, event.dataTransfer.files));
addEventListener("paste", (event) => take(event, event.clipboardData.files));
show(true);
