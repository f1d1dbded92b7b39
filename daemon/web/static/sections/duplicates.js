// The library's duplicates: the plan by folder, as `dedupd clean` shows it.

import { html } from "../vendor/htm-preact.js";
import { Button, breakable } from "../parts.js";
import { NO_PICKS, go, setPicks, state } from "../store.js";
import { count, number, plain, sentence, size } from "../words.js";
import { Groups } from "./groups.js";
import { keepFolder } from "./kept.js";
import { Options, OptionsInForce, preferFolder } from "./options.js";
import { proposeQuarantine } from "./picks.js";
import { Search } from "./search.js";

const NO_DUPLICATES = html`
  <strong>There are no duplicates to move.</strong><br />
  A file that exists only once has stayed where it is, so do not delete an old folder yet.<br />
  <code>dedupd missing FOLDER</code> lists what only that folder has, and <code>dedupd import</code> brings it in.`;
const EVERYTHING = { matching: {} };

const showGroups = (filter) => go({ section: "duplicates/groups", filter });

function OwnPicks() {
  const { keepers, ticks } = state.picks.duplicates;
  return keepers.length + Object.keys(ticks).length > 0 && html`
    <p class="alert">
      <span>Clearing follows your own keepers and ticks in By group. The figures here leave them out.</span>
      <${Button} onClick=${() => setPicks("duplicates", NO_PICKS)}>Forget them<//>
    </p>`;
}

function Line({ line }) {
  const label = plain(line.label);
  const share = Math.max(1, Math.floor((100 * line.files) / (line.files + line.staying)));
  const clear = () =>
    proposeQuarantine("duplicates", {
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
          onClick=${() => preferFolder(line.path)}>Prefer<//>
        <${Button} aria-label="Keep ${label}" shortcut="K" title="Never move what is in it. Key: K"
          onClick=${() => keepFolder(line.path)}>Keep<//>
        <${Button} aria-label="Clear ${label}" shortcut="Q" title="Quarantine its copies. Key: Q"
          onClick=${clear}>Clear<//>
      </div>
    </li>`;
}

const Plan = ({ data }) => html`
  ${!data.files && !data.added ? html`<p class="empty">${NO_DUPLICATES}</p>` : html`
    <${OwnPicks} />
    <div class="panel total">
      <div>
        <strong>${count(data.files, "file")}, ${size(data.bytes)}, can go</strong>
        <p class="muted">
          Each is proven to add nothing to a file that stays
          ${data.added > 0 && `, once a merge has added ${count(data.added, "file")}`}. You see the whole plan first.
        </p>
      </div>
      <${Button} class="primary"
        onClick=${() => proposeQuarantine("duplicates", { selection: EVERYTHING })}>Clear all that is proven<//>
    </div>
    <ul class="panel lines">${data.lines.map((line) => html`<${Line} key=${line.path} line=${line} />`)}</ul>`}
  ${data.staying.length > 0 && html`
    <h2>Duplicates that stay</h2>
    <ul class="panel lines">
      ${data.staying.map(({ reason, files, settled }) => html`
        <li key=${reason} class="line staying">
          <span><strong>${count(files, "file")}</strong> ${reason.replace("Stays: ", "")}
            ${settled > 0 && settled < files && html`
              <span class="muted"> (${number(settled)} with nothing left to decide)</span>`}</span>
          ${settled < files && html`
            <${Button} aria-label="Show: ${reason}" onClick=${() => showGroups({ reason })}>Show<//>`}
        </li>`)}
    </ul>`}`;

export const Folders = ({ data }) => html`
  <${Options} data=${data} />
  <${Search} name="duplicates" data=${data} />
  ${data.found && html`<${Plan} data=${data} />`}`;

export const DuplicateGroups = ({ data }) => html`
  <${OptionsInForce} data=${data} withFlags />
  <${Groups} name="duplicates" data=${data} empty=${NO_DUPLICATES} />`;
