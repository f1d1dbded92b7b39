// The library's duplicates: the plan by folder, as `dedupd clean` shows it, and the options that shape it.

import { html } from "../vendor/htm-preact.js";
import { propose } from "../actions.js";
import { Button, Check, Select, breakable } from "../parts.js";
import { change, go, state, update } from "../store.js";
import { count, plain, sentence, size } from "../words.js";
import { Groups } from "./groups.js";
import { keepFolder } from "./kept.js";
import { Search } from "./search.js";

const NO_DUPLICATES = "There are no duplicates to move.";
const EVERYTHING = { matching: {} };

// Other options give other keepers, so the ticks that were made against the old ones are dropped.
function choose(changes) {
  const options = { ...state.data.options, ...changes };
  update({
    data: { ...state.data, options },
    picks: { ...state.picks, duplicates: {} },
    window: { sort: state.window.sort },
  });
  change("page/duplicates/options", options);
}

const add = (option, path) =>
  choose({ [option]: [path, ...state.data.options[option].filter((each) => each !== path)] });
const showGroups = (filter) => go({ section: "duplicates/groups", filter });

function Options({ data: { options, labels, facets } }) {
  const folders = [["", "Choose…"], ...facets.folders.map((each) => [each.path, each.label])];
  const chips = (option, words) =>
    options[option].map(
      (path) => html`
    <${Button} key=${option + path} class="chip" title="Take this back"
      onClick=${() => choose({ [option]: options[option].filter((each) => each !== path) })}>
      ${words} ${plain(labels[path] ?? path)} <span aria-hidden="true">×</span>
    <//>`,
    );
  const flag = (name, words) => html`
    <${Check} checked=${options[name]} onChange=${(on) => choose({ [name]: on })}>${words}<//>`;
  return html`
    <div class="options">
      <${Select} label="Prefer the files in" options=${folders} onChange=${(path) => add("prefer", path)} />
      <${Select} label="Move files only from" options=${folders} onChange=${(path) => add("only_in", path)} />
      ${flag("exact_only", "Only identical files")}
      ${flag("merge", "Merge tags and companions into the keeper")}
      ${options.merge && flag("keeper_wins", "The keeper wins a contradiction")}
    </div>
    <div class="actions">${chips("prefer", "Preferred:")}${chips("only_in", "Only from:")}</div>`;
}

function Line({ line }) {
  const label = plain(line.label);
  const share = Math.max(1, Math.floor((100 * line.files) / (line.files + line.staying)));
  const clear = () =>
    propose("quarantine/duplicates", {
      selection: { matching: { folder: line.path } },
      folder: line.path,
      tree: line.tree,
    });
  return html`
    <li class="line" data-item=${line.path} tabindex="-1">
      <div>
        <strong>${breakable(label)}</strong>
        <p class="muted">${sentence(line.sentence)}</p>
      </div>
      <div class="share muted">${share}% goes<span class="bar"><span style=${{ width: `${share}%` }} /></span></div>
      <div class="actions">
        <${Button} aria-label="Show ${label}" shortcut="C" onClick=${() => showGroups({ folder: line.path })}>Show<//>
        <${Button} aria-label="Prefer ${label}" title="Keep its files, and let their copies elsewhere go"
          onClick=${() => add("prefer", line.path)}>Prefer<//>
        <${Button} aria-label="Keep ${label}" shortcut="K" title="Never move what is in it. Key: K"
          onClick=${() => keepFolder(line.path)}>Keep<//>
        <${Button} aria-label="Clear ${label}" shortcut="Q" title="Quarantine its copies. Key: Q"
          onClick=${clear}>Clear<//>
      </div>
    </li>`;
}

const Plan = ({ data }) => html`
  ${!data.files && !data.added ? html`<p class="empty">${NO_DUPLICATES}</p>` : html`
    <div class="panel total">
      <div>
        <strong>${count(data.files, "file")}, ${size(data.bytes)}, can go</strong>
        <p class="muted">
          Each is proven to add nothing to a file that stays
          ${data.added > 0 && `, once a merge has added ${count(data.added, "file")}`}. You see the whole plan first.
        </p>
      </div>
      <${Button} class="primary"
        onClick=${() => propose("quarantine/duplicates", { selection: EVERYTHING })}>Clear all that is proven<//>
    </div>
    <ul class="panel lines">${data.lines.map((line) => html`<${Line} key=${line.path} line=${line} />`)}</ul>`}
  ${data.staying.length > 0 && html`
    <h2>Duplicates that stay</h2>
    <ul class="panel lines">
      ${data.staying.map(([reason, files]) => html`
        <li key=${reason} class="line staying">
          <span><strong>${count(files, "file")}</strong> ${reason.replace("Stays: ", "")}</span>
          <${Button} aria-label="Show: ${reason}" onClick=${() => showGroups({ reason })}>Show<//>
        </li>`)}
    </ul>`}`;

export const Folders = ({ data }) => html`
  <${Options} data=${data} />
  <${Search} name="duplicates" data=${data} />
  ${data.found && html`<${Plan} data=${data} />`}`;

export const DuplicateGroups = ({ data }) => html`<${Groups} name="duplicates" data=${data} empty=${NO_DUPLICATES} />`;
