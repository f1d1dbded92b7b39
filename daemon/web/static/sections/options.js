// The options of Duplicates, which are the arguments of `dedupd clean`.

import { html } from "../vendor/htm-preact.js";
import { Chip } from "../lists.js";
import { Check, Select } from "../parts.js";
import { change, state, update } from "../store.js";
import { plain } from "../words.js";

const FLAGS = {
  exact_only: "Only identical files",
  merge: "Merge: copy tags and related files to the keeper",
  keeper_wins: "Where two tags disagree, use the keeper's",
};

function choose(changes) {
  const options = { ...state.data.options, ...changes };
  update({ data: { ...state.data, options }, window: { sort: state.window.sort } });
  change("page/duplicates/options", options);
}

const without = (option, path) => state.data.options[option].filter((each) => each !== path);
const add = (option) => (path) => choose({ [option]: [path, ...without(option, path)] });
export const preferFolder = add("prefer");
export const cleanFolder = add("only_in");
const flagsOf = (options) => Object.keys(FLAGS).filter((name) => name !== "keeper_wins" || options.merge);

export function OptionsInForce({ data: { options, labels }, withFlags }) {
  const folders = (option, words) =>
    options[option].map((path) => html`
      <${Chip} key=${option + path} words="${words} ${plain(labels[path] ?? path)}"
        onRemove=${() => choose({ [option]: without(option, path) })} />`);
  const flags = flagsOf(options).filter((name) => withFlags && options[name]);
  return html`
    <div class="actions">
      ${folders("prefer", "Preferred:")}${folders("only_in", "Only from:")}
      ${flags.map((name) => html`
        <${Chip} key=${name} words=${FLAGS[name]} onRemove=${() => choose({ [name]: false })} />`)}
    </div>`;
}

export function Options({ data }) {
  const folders = [["", "Choose…"], ...data.facets.folders.map((each) => [each.path, each.label])];
  return html`
    <div class="options">
      <${Select} label="Prefer the files in" options=${folders} onChange=${preferFolder} />
      <${Select} label="Move files only from" options=${folders} onChange=${cleanFolder} />
      ${flagsOf(data.options).map((name) => html`
        <${Check} key=${name} checked=${data.options[name]}
          onChange=${(on) => choose({ [name]: on })}>${FLAGS[name]}<//>`)}
    </div>
    <${OptionsInForce} data=${data} />`;
}
