import { ask, el, plain, sentence } from "./dom.js";
import { badge, card } from "./cards.js";

const results = el("div", { "aria-live": "polite" });
const threshold = el("input", { type: "number", min: 0.05, max: 1, step: 0.01, placeholder: "default" });
const limit = el("input", { type: "number", min: 1, max: 1000, value: 10 });
let asked;

function match(found) {
  const closeness = "cosine" in found ? `Cosine ${found.cosine}` : `Distance ${found.distance}`;
  const fate = found.moves
    ? "As an arrival, yours would be quarantined."
    : found.why_not !== found.reason && sentence(`yours would stay: ${found.why_not}`);
  const notes = [sentence(found.reason), fate].map((words) => words && el("span", {}, words));
  return card({ ...found, available: true }, badge(found.kind), null, ...notes, el("span.muted", {}, closeness));
}

export async function lookUp(file) {
  const turn = (asked = { file });
  const name = plain(file.name);
  results.replaceChildren(el("p.empty", {}, `Looking for ${name}…`));
  const parameters = new URLSearchParams({ name: file.name, limit: limit.value || 10 });
  if (threshold.value) parameters.set("threshold", threshold.value);
  let nodes;
  try {
    const { matches } = await ask(`api/query?${parameters}`, file);
    nodes = matches.length
      ? [el("h2.name", {}, `Matches for ${name}`), el("div.panel.members", {}, matches.map(match))]
      : [el("p.empty", {}, `Nothing in the library matches ${name}.`)];
  } catch (error) {
    nodes = [el("p.panel.failed", {}, `${name}: ${plain(error.message)}`)];
  }
  if (turn === asked) results.replaceChildren(...nodes);
}

export async function query() {
  const { semantic } = await ask("page/overview");
  const picker = el("input", { type: "file", onchange: () => picker.files[0] && lookUp(picker.files[0]) });
  limit.onchange = threshold.onchange = () => asked && lookUp(asked.file);
  const options = [el("label", {}, "Most matches", limit), semantic && el("label", {}, "Least cosine", threshold)];
  const nodes = [
    el("h1", {}, "Do I have this already?"),
    el("label.drop", {}, el("strong", {}, "Drop or paste a picture, or choose one"), "It is only compared, not stored.", picker),
    el("div.actions.options", {}, options),
    results,
  ];
  return { nodes };
}
