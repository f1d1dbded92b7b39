// The quarantine: each picture with its keeper, or summed up by the folder that it came from.

import { html } from "../vendor/htm-preact.js";
import { propose } from "../actions.js";
import { Item, List, Selector, selected } from "../lists.js";
import { Badge, Button, Empty, IconButton, breakable } from "../parts.js";
import { Caption, Opener, Thumb } from "../pictures.js";
import { filterToSend, go, refilter, state } from "../store.js";
import { ListViewer, view } from "../viewer/viewer.js";
import { count, number, pathOf, plain, sentence, size, when } from "../words.js";
import { BackToFolders, FolderCard } from "./duplicates.js";

const NOTHING = html`<${Empty} icon="quarantine" title="The quarantine is empty." />`;

const Trouble = ({ trouble }) => trouble && html`
  <p class="alert bad"><strong>${trouble.heading}.</strong> ${trouble.what} ${trouble.remedy}</p>`;

// Each kind of trouble in the whole quarantine, with the way to the files that have it.
export const Troubles = ({ troubles }) =>
  troubles?.map(({ heading, what, remedy, files }) => html`
    <p key=${heading} class="alert bad" role="alert">
      <span><strong>${heading}: ${count(files, "picture")}.</strong> ${what} ${remedy}</span>
      ${state.filter.reason !== heading && html`
        <${Button} aria-label="Show: ${heading}"
          onClick=${() => go({ section: "quarantine", filter: { reason: heading }, window: undefined })}>Show<//>`}
    </p>`);

function HeldButtons({ held, as: Kind }) {
  const act = (verb) => () => propose(verb, { ids: [held.id] });
  const words = (label) => (Kind === IconButton ? { label } : { children: label });
  return html`
    <${Kind} icon="undo" shortcut="R" disabled=${!held.can_restore} onClick=${act("restore")} ...${words("Restore")} />
    <${Kind} icon="delete" class="danger" shortcut="Delete Backspace" disabled=${!held.can_delete} onClick=${act("purge")}
      ...${words("Delete")} />`;
}

function Held({ held }) {
  const { file, keeper, trouble } = held;
  const name = plain(file.name);
  return html`
    <${Item} item=${held} label=${name} class="tile">
      <${Opener} file=${file} shortcut="Enter" onOpen=${() => view(held, file)}>
        <${Selector} item=${held} label=${name} class="corner" shortcut="X Space" />
        <span class="badges"><${Badge} tone=${trouble ? "bad" : ""}>${trouble?.heading ?? held.label}<//></span>
      <//>
      <div class="spread">
        <${Caption} file=${file} brief />
        <div class="buttons"><${HeldButtons} held=${held} as=${IconButton} /></div>
      </div>
      <div class="its-keeper">
        <${Thumb} file=${keeper} />
        <span><span class=${trouble ? "bad" : "good"}>Keeper</span> ${breakable(pathOf(keeper))}</span>
      </div>
    <//>`;
}

function inViewer(held) {
  const keeper = { ...held.keeper, key: "keeper", role: "Keeper", tone: held.trouble ? "bad" : "good" };
  return {
    files: [keeper, { ...held.file, role: "In the quarantine", tone: "warn" }],
    keeper,
    warning: html`<${Trouble} trouble=${held.trouble} />`,
    note: html`
      <p class="muted">Moved on ${when(held.time)}. ${(held.trouble || !held.is_proven) && sentence(held.reason)}</p>`,
    actionsFor: () => html`<${HeldButtons} held=${held} as=${Button} />`,
  };
}

function Summary({ data }) {
  const which =
    data.files === data.all ? count(data.all, "picture") : `${number(data.files)} of ${count(data.all, "picture")}`;
  return html`
    ${data.all > 0 && html`
      <p class="muted">${which}, ${size(data.bytes)}. These were moved out of your folders, and can still be restored.</p>`}
    <${Troubles} troubles=${data.troubles} />
    <${BackToFolders} section="quarantine/folders" />`;
}

export function Quarantine({ data }) {
  const actions = html`
    <${Button} icon="undo" onClick=${() => propose("restore", selected())}>Restore selected<//>
    <${Button} icon="delete" class="danger" onClick=${() => propose("purge", selected())}>Delete selected<//>`;
  return html`
    <${Summary} data=${data} />
    <${List} dated="Moved" empty=${NOTHING} actions=${actions} class="grid">
      ${data.items.map((held) => html`<${Held} key=${held.id} held=${held} />`)}
    <//>
    <${ListViewer} items=${data.items} describe=${inViewer} />`;
}

function Folder({ line }) {
  const label = plain(line.label);
  const where = { folder: line.id, subfolders: line.subfolders };
  const open = () =>
    (line.can_open ? refilter(where, false) : go({ section: "quarantine", filter: { ...state.filter, ...where } }));
  const act = (verb) => () => propose(verb, { matching: { ...filterToSend(), ...where } });
  const actions = html`
    <${Button} icon="undo" aria-label="Restore ${label}" shortcut="R" onClick=${act("restore")}>Restore<//>
    <${Button} icon="delete" class="danger" aria-label="Delete ${label}" shortcut="Delete Backspace"
      onClick=${act("purge")}>Delete<//>`;
  return html`
    <${FolderCard} id=${line.id} label=${label} pictures=${line.pictures} actions=${actions} onOpen=${open}>
      <span>${count(line.files, "picture")}, ${size(line.bytes)}${line.can_open && ", with its subfolders"}</span>
    <//>`;
}

export const QuarantineFolders = ({ data }) => html`
  <${Summary} data=${data} />
  <${List} dated="Moved" empty=${NOTHING} class="folders">
    ${data.items.map((line) => html`<${Folder} key=${line.id} line=${line} />`)}
  <//>`;
