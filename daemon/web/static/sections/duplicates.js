// The library's duplicates: the plan by folder, as `dedupd clean` shows it.

import { html } from "../vendor/htm-preact.js";
import { Button, Empty, breakable } from "../parts.js";
import { Mosaic } from "../pictures.js";
import { go, state } from "../store.js";
import { aboutFolder, count, number, plain, size } from "../words.js";
import { Groups } from "./groups.js";
import { keepFolder } from "./kept.js";
import { Options, OptionsInForce, preferFolder } from "./options.js";
import { forgetPicks, proposeQuarantine } from "./picks.js";
import { Search } from "./search.js";

const NoDuplicates = () => html`
  <${Empty} icon="done" title="There are no duplicates to move.">
    A file that exists only once has stayed where it is, so do not delete an old folder yet.${" "}
    <code>dedupd missing FOLDER</code> lists what only that folder has, and <code>dedupd import</code> brings it in.
  <//>`;

const showGroups = (filter) => go({ section: "duplicates/groups", filter });

export const BackToFolders = ({ section }) => (state.filter.folder || state.filter.reason) && html`
  <${Button} class="quiet back" icon="previous" onClick=${() => go({ section })}>All folders<//>`;

const OwnPicks = () => html`
  <p class="alert">
    <span>You have chosen keepers or ticks under “By picture”. Plans follow them, but the figures here do not.</span>
    <${Button} onClick=${forgetPicks}>Forget my choices<//>
  </p>`;

export const FolderCard = ({ id, label, pictures, onOpen, children, actions }) => html`
  <article class="panel folder" data-item=${id} tabindex="-1" aria-label=${label}>
    <button type="button" class="open" aria-label="Show ${label}" aria-keyshortcuts="Enter" onClick=${onOpen}>
      <${Mosaic} pictures=${pictures} />
    </button>
    <div class="caption"><strong class="name">${breakable(label)}</strong>${children}</div>
    <div class="actions">${actions}</div>
  </article>`;

function Folder({ line }) {
  const label = plain(line.label);
  const where = { folder: line.path, subfolders: line.subfolders };
  const actions = html`
    <${Button} class="tinted" aria-label="Clear ${label}" shortcut="Q" title="Move its copies to the quarantine"
      onClick=${() => proposeQuarantine({ selection: { matching: where }, ...where })}>Clear<//>
    <${Button} class="quiet" aria-label="Prefer ${label}"
      title="Make its files the keepers, so that their copies elsewhere go"
      onClick=${() => preferFolder(line.path)}>Prefer<//>
    <${Button} class="quiet" aria-label="Always keep ${label}" shortcut="K" title="Never move what is in it"
      onClick=${() => keepFolder(line.path)}>Always keep<//>`;
  return html`
    <${FolderCard} id=${line.path} label=${label} pictures=${line.pictures} actions=${actions}
      onOpen=${() => showGroups(where)}>
      <span>${count(line.files, "file")} can go, ${size(line.bytes)}${line.subfolders && ", with its subfolders"}</span>
      <span class="muted">${aboutFolder(line)}</span>
    <//>`;
}

const Plan = ({ data }) => html`
  ${data.has_picks && html`<${OwnPicks} />`}
  <div class="panel total">
    <div>
      <strong>${count(data.files, "file")} (${size(data.bytes)}) can go</strong>
      <p class="muted">
        Each is a proven copy of a file that stays, which is called its keeper.
        ${data.added > 0 && ` A merge adds ${count(data.added, "file")} first.`}
        ${" You see the whole plan before anything moves."}
      </p>
    </div>
    <${Button} class="primary" onClick=${() => proposeQuarantine({ selection: { matching: {} } })}>Clear all copies<//>
  </div>
  <div class="items folders">${data.lines.map((line) => html`<${Folder} key=${line.path} line=${line} />`)}</div>`;

const Staying = ({ staying }) => staying.length > 0 && html`
  <h2>Duplicates that stay</h2>
  <ul class="panel rows">
    ${staying.map(({ reason, files, settled }) => html`
      <li key=${reason} class="spread">
        <span>${reason}: <strong>${count(files, "file")}</strong>
          ${settled > 0 && settled < files && html`
            <span class="muted"> (${number(settled)} with nothing left to decide)</span>`}
        </span>
        ${settled < files && html`<${Button} aria-label="Show: ${reason}" onClick=${() => showGroups({ reason })}>Show<//>`}
      </li>`)}
  </ul>`;

// While a search is under way, having found nothing yet is no news.
export const DuplicateFolders = ({ data }) => html`
  <${Options} data=${data} />
  <${Search} data=${data} />
  ${data.found &&
    (data.files || data.added ? html`<${Plan} data=${data} />` : !data.searching && html`<${NoDuplicates} />`)}
  <${Staying} staying=${data.staying} />`;

export const DuplicateGroups = ({ data }) => html`
  <${BackToFolders} section="duplicates" />
  <${OptionsInForce} data=${data} withFlags />
  <${Groups} data=${data} empty=${html`<${NoDuplicates} />`} />`;
