// Groups of duplicates, likely copies or similar pictures: pick the keeper, tick what goes, or keep them all.

import { html } from "../vendor/htm-preact.js";
import { Item, List, Selector, selected } from "../lists.js";
import { Badge, Button, Check, Empty, breakable } from "../parts.js";
import { Caption, Opener } from "../pictures.js";
import { listName, load, state, update } from "../store.js";
import { ListViewer, view } from "../viewer/viewer.js";
import { count, number, pathOf, plain, sentence } from "../words.js";
import { keepGroups } from "./kept.js";
import { cleanFolder } from "./options.js";
import { acceptCopy, clearGroup, onlyFrom, pick, proposeQuarantine, takesAllOthers } from "./picks.js";
import { Search } from "./search.js";

const NOUNS = { duplicates: ["copy", "copies"], likely: ["video"], similar: ["similar picture"] };

const isKeeper = (file, group) => file.key === group.keeper;
const isAsSuggested = (group) => group.keeper === group.suggested;
const unless = (isTrue) => (isTrue ? "" : "unsaid");

function roleOf(file, group) {
  if (isKeeper(file, group)) return { role: "Keeper", tone: "good" };
  return file.ticked ? { role: "Ticked to go", tone: "warn" } : { role: "", tone: "" };
}

const Tick = ({ file, group }) => html`
  <${Check} label="Move ${plain(file.name)} to the quarantine" shortcut="Space" checked=${file.ticked}
    disabled=${!file.can_go} onChange=${(on) => pick(group, file, on ? "goes" : "stays")}>Quarantine<//>`;

const MakeKeeper = ({ file, group, ...rest }) => html`
  <${Button} aria-label="Make keeper: ${plain(file.name)}" disabled=${!group.keeper || isKeeper(file, group)}
    onClick=${() => pick(group, file, "keeper")} ...${rest}>Make keeper<//>`;

// What the server says of a file holds only beside the keeper that it suggested.
const AgainstSuggested = ({ file, group }) => html`
  <div class="against ${unless(isAsSuggested(group))}">
    ${file.replaced && html`<span class=${unless(file.ticked)}>The better file takes its place.</span>`}
    ${file.note && !["exact", "pixel"].includes(file.kind) && html`<span>${sentence(file.note)}</span>`}
    ${file.stays?.map((words) => html`<span class="warn">${sentence(words)}</span>`)}
    ${file.needs_naming && html`
      <${Button} title="Move files only from this folder" onClick=${() => cleanFolder(file.folder.path)}>
        Clear this folder anyway<//>`}
  </div>`;

const Copies = ({ file: { copies } }) => copies.length > 0 && html`
  <span>If it goes, so ${copies.length > 1 ? "do its copies" : "does its copy"} ${breakable(plain(copies.join(", ")))}</span>`;

function Member({ group, file, turn, opensByKey }) {
  const stays = isKeeper(file, group);
  const better = file.key === "new" && group.files.find((each) => each.key === file.id);
  return html`
    <div class="tile ${stays ? "keeper" : file.ticked ? "going" : ""}">
      <${Opener} file=${file} whole region=${isAsSuggested(group) && file.region} shortcut=${opensByKey ? "Enter" : null}
        onOpen=${() => view(group, file)}>
        <span class="badges">
          ${stays && html`<${Badge} tone="good">Keeper<//>`}
          ${file.key === "new" && html`<${Badge} tone="warn">Not there yet<//>`}
          ${isAsSuggested(group) && file.label && html`<${Badge}>${file.label}<//>`}
          ${file.kept && html`<${Badge} tone="good">Always kept<//>`}
        </span>
      <//>
      <${Caption} file=${file}>
        ${file.key === "new" && html`
          <span>The merge copies ${better ? pathOf(better) : "the better file"} here, in place of the poorer file.</span>`}
        ${file.goes && file.is_outside && html`
          <span class="muted ${unless(!stays && !file.can_go)}">It stays, because it is outside the folder that is shown.</span>`}
        ${"sharpness" in file && html`
          <span class="muted">Sharpness ${Math.round(file.sharpness * 100)}%</span>`}
        ${file.taken && html`<span class="muted">Taken ${plain(file.taken.replace("T", " "))}</span>`}
        <${Copies} file=${file} />
        <${AgainstSuggested} file=${file} group=${group} />
      <//>
      <div class="controls ${unless(group.keeper && !stays)}">
        <${Tick} file=${file} group=${group} />
        <${MakeKeeper} file=${file} group=${group} class="quiet" shortcut=${turn < 10 ? String(turn) : null} />
      </div>
    </div>`;
}

function WhyKeeper({ group }) {
  const heading = html`<strong>${count(group.size, ...NOUNS[listName()])}.</strong>`;
  const suggested = group.files.find((file) => file.key === group.suggested);
  const name = listName() === "similar" ? plain(suggested?.name ?? "") : "The keeper";
  const why = suggested ? `${name} is suggested because ${plain(group.why)}.` : "Looking for the one to keep…";
  return html`
    <div class="either">
      <p class=${unless(isAsSuggested(group))}>${heading} <span class="muted">${why}</span></p>
      <p class=${unless(!isAsSuggested(group))}>${heading} <span class="muted">You have chosen the keeper.</span></p>
    </div>`;
}

const KeepAll = ({ group }) => html`
  <${Button} shortcut="K" title="Never move these, and do not list them again"
    onClick=${() => keepGroups({ ids: [group.as_shown] })}>
    ${group.size === 2 ? "Keep both" : `Keep all ${number(group.size)}`}<//>`;

function Clear({ group }) {
  const { size, going, keeper } = group;
  const others = size > 2 ? `the other ${number(size - 1)}` : "the other";
  return html`
    <${Button} shortcut="Q" class=${going ? "primary" : ""} disabled=${!keeper || !(going || takesAllOthers(group))}
      onClick=${() => clearGroup(group)}>
      Quarantine ${takesAllOthers(group) ? others : `${number(going)} ticked`}
    <//>`;
}

// Only in the viewer, and only for the one video that is in sight and is compared with the keeper.
function Accept({ group, both, inSight }) {
  const copy = both.some((file) => isKeeper(file, group)) && inSight.find((file) => file.ticked);
  return html`
    <${Button} shortcut="Y" class="primary" disabled=${!copy} onClick=${() => acceptCopy(group, copy)}>Accept as a copy<//>`;
}

const Merge = ({ group }) => html`
  <div class="either">
    <p class=${unless(!group.is_all_proven)}>
      <${Badge} tone="good">Merge<//> What the ticked files add is copied to the keeper, where that can be done.
    </p>
    <div class=${unless(group.is_all_proven)}>
      ${group.gains.map((gain) => html`
        <p><${Badge} tone="good">Merge<//> adds ${plain(gain.path)}${gain.reason && `: ${plain(gain.reason)}`}</p>`)}
    </div>
  </div>`;

function Group({ group }) {
  const { id, files, unseen } = group;
  const label = `the group of ${plain(files[0].name)}`;
  const firstOther = files.find((file) => !isKeeper(file, group));
  const shape = Math.min(16 / 9, Math.max(1, files[0].width / files[0].height || 4 / 3));
  const style = { "--files": String(Math.min(files.length, 6)), "--box": String(shape) };
  const expand = () => {
    update({ expanded: [...state.expanded, id] });
    load();
  };
  return html`
    <${Item} item=${group} label=${label} class="panel group" style=${style}>
      <header><${Selector} item=${group} label=${label} /><${WhyKeeper} group=${group} /></header>
      <div class="members">
        ${files.map((file, at) => html`
          <${Member} key=${file.key} group=${group} file=${file} turn=${at + 1} opensByKey=${file === firstOther} />`)}
      </div>
      ${state.data.options.merge && listName() === "duplicates" && html`<${Merge} group=${group} />`}
      ${unseen > 0 && html`
        <p class="muted">
          ${count(unseen, "more file is", "more files are")} in this group
          ${group.unseen_going ? `, ${number(group.unseen_going)} of them ticked. ` : ". "}
          ${!state.expanded.includes(id) && html`<${Button} onClick=${expand}>Show them<//>`}
        </p>`}
      <footer class="actions"><${KeepAll} group=${group} /><${Clear} group=${group} /></footer>
    <//>`;
}

function inViewer(group) {
  const files = group.files.map((file) => ({ ...file, ...roleOf(file, group) }));
  const actionsFor = (file, shown) => html`
    <${Tick} key=${file.key} file=${file} group=${group} />
    <${MakeKeeper} file=${file} group=${group} shortcut="M" />
    <${KeepAll} group=${group} />
    <${listName() === "likely" ? Accept : Clear} group=${group} ...${shown} />`;
  return { files, keeper: files.find((file) => isKeeper(file, group)) ?? files[0], unseen: group.unseen, actionsFor };
}

export function Groups({ data, empty }) {
  const actions = html`
    <${Button} onClick=${() => keepGroups(selected())}>Keep all their files<//>
    ${listName() !== "similar" && html`
      <${Button} class="primary" onClick=${() => proposeQuarantine({ selection: selected() })}>
        Quarantine their copies${onlyFrom() && " in this folder"}<//>`}`;
  return html`
    <${Search} data=${data} />
    ${data.found && html`
      <${List} dated="File date" empty=${empty} actions=${actions} class="groups">
        ${data.items.map((group) => html`<${Group} key=${group.id} group=${group} />`)}
      <//>`}
    <${ListViewer} items=${data.items} describe=${inViewer} />`;
}

export const Similar = ({ data }) => html`
  <p class="muted">Bursts, edits and look-alikes. Each is a different picture, so nothing goes unless you choose it.</p>
  <${Groups} data=${data} empty=${html`<${Empty} icon="done" title="There is nothing to decide." />`} />`;

export const Likely = ({ data }) => html`
  <p class="muted">
    These videos look like smaller copies of their keepers, but dedupd cannot prove it. Open a pair and watch it, then press Y
    to move the copy to the quarantine.
  </p>
  <${Groups} data=${data} empty=${html`<${Empty} icon="done" title="There are no likely copies." />`} />`;
