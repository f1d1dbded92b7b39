// Groups of duplicates, likely copies or similar pictures: pick the keeper, tick what goes, or keep them all.

import { html } from "../vendor/htm-preact.js";
import { Item, List, Selector, asShown, selected } from "../lists.js";
import { Badge, Button, Check, Empty } from "../parts.js";
import { Caption, Opener } from "../pictures.js";
import { listName, load, state, update } from "../store.js";
import { ListViewer, view } from "../viewer/viewer.js";
import { count, number, pathOf, plain, sentence } from "../words.js";
import { keepGroups } from "./kept.js";
import { cleanFolder } from "./options.js";
import { arranged, onlyFrom, proposeQuarantine } from "./picks.js";
import { Search } from "./search.js";

const NOUNS = { duplicates: ["copy", "copies"], likely: ["video"], similar: ["similar picture"] };

function roleOf(file, mine) {
  if (file === mine.keeper) return { role: "Keeper", tone: "good" };
  return mine.isTicked(file) ? { role: "Ticked to go", tone: "warn" } : { role: "", tone: "" };
}

const Tick = ({ file, mine }) => file !== mine.keeper && file.key !== "new" && html`
  <${Check} label="Move ${plain(file.name)} to the quarantine" shortcut="Space" checked=${mine.isTicked(file)}
    disabled=${!mine.canGo(file)} onChange=${(on) => mine.tick(file, on)}>Quarantine<//>`;

const MakeKeeper = ({ file, mine, shortcut }) => file !== mine.keeper && html`
  <${Button} class="quiet" shortcut=${shortcut} aria-label="Make keeper: ${plain(file.name)}"
    onClick=${() => mine.makeKeeper(file)}>Make keeper<//>`;

// What the server says of a file holds only beside the keeper that it suggested.
const AgainstSuggested = ({ file, mine }) => html`
  ${file.replaced && mine.isTicked(file) && html`<span>The better file takes its place.</span>`}
  ${file.note && !["exact", "pixel"].includes(file.kind) && html`<span>${sentence(file.note)}</span>`}
  ${file.stays?.map((words) => html`<span class="warn">${sentence(words)}</span>`)}
  ${file.needs_naming && html`
    <${Button} title="Move files only from this folder" onClick=${() => cleanFolder(file.folder.path)}>
      Clear this folder anyway<//>`}`;

function Member({ group, file, turn, mine, opensByKey }) {
  const { tone } = roleOf(file, mine);
  const isKeeper = file === mine.keeper;
  const source = mine.better ? pathOf(mine.better) : "the better file";
  return html`
    <div class="tile ${isKeeper ? "keeper" : tone && "going"}">
      <${Opener} file=${file} whole region=${mine.isSuggested && file.region} shortcut=${opensByKey ? "Enter" : null}
        onOpen=${() => view(group, file)}>
        <span class="badges">
          ${isKeeper && html`<${Badge} tone="good">Keeper<//>`}
          ${file.key === "new" && html`<${Badge} tone="warn">Not there yet<//>`}
          ${!isKeeper && mine.isSuggested && file.label && html`<${Badge}>${file.label}<//>`}
          ${file.kept && html`<${Badge} tone="good">Always kept<//>`}
        </span>
      <//>
      <${Caption} file=${file}>
        ${file.key === "new" && html`<span>The merge copies ${source} here, in place of the poorer file.</span>`}
        ${!isKeeper && file.goes && !mine.canGo(file) && mine.isOutside(file) && html`
          <span class="muted">It stays, because it is outside the folder that is shown.</span>`}
        ${"sharpness" in file && html`
          <span class="muted">Sharpness ${Math.round(file.sharpness * 100)}%</span>`}
        ${file.taken && html`<span class="muted">Taken ${plain(file.taken.replace("T", " "))}</span>`}
        ${mine.isSuggested && html`<${AgainstSuggested} file=${file} mine=${mine} />`}
      <//>
      ${mine.keeper && !isKeeper && html`
        <div class="controls">
          <${Tick} file=${file} mine=${mine} />
          <${MakeKeeper} file=${file} mine=${mine} shortcut=${turn < 10 ? String(turn) : null} />
        </div>`}
    </div>`;
}

function whyKeeper(group, { keeper, isSuggested }) {
  if (!keeper) return "Looking for the one to keep…";
  if (!isSuggested) return "You have chosen the keeper.";
  return `${listName() === "similar" ? plain(keeper.name) : "The keeper"} is suggested because ${plain(group.why)}.`;
}

const sizeOf = (group) => group.files.filter((file) => file.key !== "new").length + group.unseen;

function GroupButtons({ group, mine }) {
  const total = sizeOf(group);
  const selection = { ids: [asShown(group)] };
  const allOthers = listName() === "similar" && !mine.going;
  const others = total > 2 ? `the other ${number(total - 1)}` : "the other";
  const ticked = mine.going && !(onlyFrom() && group.unseen) ? `${number(mine.going)} ticked` : "ticked";
  // A likely copy goes at one key, unless its plan has something that the list did not show.
  const isAsShown = (plan) =>
    !plan.only_copies && !plan.staying.count && plan.files.every((file) => file.action === "move" && !file.waived.length) &&
    plan.files.filter((file) => !file.related).length === mine.going && !group.unseen;
  const isLikely = listName() === "likely";
  return html`
    <${Button} shortcut="K" title="Never move these, and do not list them again" onClick=${() => keepGroups(selection)}>
      ${total === 2 ? "Keep both" : `Keep all ${number(total)}`}<//>
    <${Button} shortcut=${isLikely ? "Y" : "Q"} class=${mine.going ? "primary" : ""}
      disabled=${!mine.keeper || !(mine.going || allOthers)}
      onClick=${() => proposeQuarantine({ selection, picks: mine.toSend() }, isLikely ? isAsShown : undefined)}>
      ${isLikely ? "Accept as a copy" : `Quarantine ${allOthers ? others : ticked}`}
    <//>`;
}

function Group({ group }) {
  const { id, files, unseen } = group;
  const mine = arranged(group);
  const label = `the group of ${plain(files[0].name)}`;
  const heading = count(sizeOf(group), ...NOUNS[listName()]);
  const firstOther = files.find((file) => file !== mine.keeper);
  // The keeper is on the left, except in a burst, whose frames stand in the order in which they were taken.
  const isBurst = listName() === "similar" && (files.length > 2 || !mine.keeper);
  const ordered = isBurst ? files : [mine.keeper, ...files.filter((file) => file !== mine.keeper)];
  const shape = Math.min(16 / 9, Math.max(1, files[0].width / files[0].height || 4 / 3));
  const style = { "--files": String(Math.min(files.length, 6)), "--box": String(shape) };
  const expand = () => {
    update({ expanded: [...state.expanded, id] });
    load();
  };
  return html`
    <${Item} item=${group} label=${label} class="panel group" style=${style}>
      <header>
        <${Selector} item=${group} label=${label} />
        <p><strong>${heading}.</strong> <span class="muted">${whyKeeper(group, mine)}</span></p>
      </header>
      <div class="members">
        ${ordered.map((file, at) => html`
          <${Member} key=${file.key} group=${group} file=${file} turn=${at + 1} mine=${mine}
            opensByKey=${file === firstOther} />`)}
      </div>
      ${!mine.isAllProven && state.data.options.merge && listName() === "duplicates" && html`
        <p><${Badge} tone="good">Merge<//> What the ticked files add is copied to the keeper, where that can be done.</p>`}
      ${mine.isAllProven && group.gains.map((gain) => html`
        <p><${Badge} tone="good">Merge<//> adds ${plain(gain.path)}${gain.reason && `: ${plain(gain.reason)}`}</p>`)}
      ${unseen > 0 && html`
        <p class="muted">
          ${count(unseen, "more file is", "more files are")} in this group
          ${group.unseen_going ? `, ${number(group.unseen_going)} of them ticked. ` : ". "}
          ${!state.expanded.includes(id) && html`<${Button} onClick=${expand}>Show them<//>`}
        </p>`}
      <footer class="actions"><${GroupButtons} group=${group} mine=${mine} /></footer>
    <//>`;
}

function inViewer(group) {
  const mine = arranged(group);
  const files = group.files.map((file) => ({ ...file, ...roleOf(file, mine) }));
  const actionsFor = ({ key }) => {
    const file = group.files.find((each) => each.key === key);
    return mine.keeper && html`
      <${Tick} file=${file} mine=${mine} /><${MakeKeeper} file=${file} mine=${mine} shortcut="M" />
      <${GroupButtons} group=${group} mine=${mine} />`;
  };
  return { files, keeper: files.find((file) => file.role === "Keeper") ?? files[0], actionsFor };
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
    These videos look like smaller copies of their keepers, but dedupd cannot prove it. Watch a pair, then press Y to move
    the copy to the quarantine.
  </p>
  <${Groups} data=${data} empty=${html`<${Empty} icon="done" title="There are no likely copies." />`} />`;
