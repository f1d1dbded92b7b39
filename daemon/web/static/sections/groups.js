// Groups of duplicates or of similar pictures: pick the keeper, tick what goes, or keep them all.

import { html } from "../vendor/htm-preact.js";
import { CompareButton } from "../compare.js";
import { Item, List, forget, selectNothing } from "../lists.js";
import { Badge, Button, Card, Check } from "../parts.js";
import { load, selectionToSend, state, update } from "../store.js";
import { KINDS, count, number, plain, sentence } from "../words.js";
import { keepGroups } from "./kept.js";
import { cleanFolder } from "./options.js";
import { arranged, onlyFrom, proposeQuarantine } from "./picks.js";
import { Search } from "./search.js";

function notYetThere({ better }) {
  const source = better ? plain(`${better.folder.label}/${better.name}`) : "the better file";
  return `The merge copies ${source} here, in place of the poorer file.`;
}

function Member({ file, turn, files, mine, compareKey }) {
  const isKeeper = file === mine.keeper;
  const name = plain(file.name);
  const badges = [
    isKeeper && html`<${Badge} tone="good">Keeper<//>`,
    file.key === "new" && html`<${Badge} tone="warn">Not there yet<//>`,
    !isKeeper && file.kind && mine.isSuggested && html`<${Badge}>${KINDS[file.kind]}<//>`,
    file.kept && html`<${Badge} tone="good">Kept<//>`,
  ].filter(Boolean);
  const controls =
    mine.keeper &&
    !isKeeper && html`
    ${file.key !== "new" && html`
      <${Check} label="Quarantine ${name}" checked=${mine.isTicked(file)} disabled=${!mine.canGo(file)}
        onChange=${(on) => mine.tick(file, on)}>Quarantine<//>`}
    <div>
      <${Button} class="quiet" shortcut=${turn < 10 ? String(turn) : null} aria-label="Make keeper: ${name}"
        onClick=${() => mine.makeKeeper(file)}>Make keeper<//>
      <${CompareButton} class="quiet" shortcut=${compareKey} aria-label="Compare ${name}"
        files=${files} left=${mine.keeper} right=${file} />
    </div>`;
  return html`
    <${Card} file=${file} badges=${badges.length > 0 && badges} controls=${controls}
      region=${mine.isSuggested && file.region} tone=${isKeeper ? "keeper" : mine.isTicked(file) ? "going" : ""}>
      ${file.key === "new" && html`<span>${notYetThere(mine)}</span>`}
      ${file.replaced && mine.isSuggested && mine.isTicked(file) && html`<span>The better file takes its place.</span>`}
      ${!isKeeper && file.goes && !mine.canGo(file) && mine.isOutside(file) && html`
        <span class="muted">Stays, since it is outside the folder that is shown.</span>`}
      ${file.taken && html`<span class="muted">Taken ${plain(file.taken.replace("T", " "))}</span>`}
      ${"sharpness" in file && html`<span class="muted">Sharpness ${Math.round(file.sharpness * 100)}%</span>`}
      ${mine.isSuggested && file.note && file.note !== `the ${KINDS[file.kind]?.toLowerCase()}` && html`
        <span>${sentence(file.note)}</span>`}
      ${mine.isSuggested && file.stays && html`<span class="warn">Stays, since ${plain(file.stays)}.</span>`}
      ${mine.isSuggested && file.needs_naming && html`
        <${Button} title="Move files only from this folder" onClick=${() => cleanFolder(file.folder.path)}>
          Clean this folder<//>`}
    <//>`;
}

function whyKeeper(name, group, { keeper, isSuggested }) {
  if (!keeper) return "Looking for the one to keep…";
  if (!isSuggested) return "You have chosen the keeper.";
  return `${name === "similar" ? plain(keeper.name) : "The keeper"} is suggested, since ${plain(group.why)}.`;
}

function Group({ name, group }) {
  const { id, files, unseen } = group;
  const mine = arranged(name, group);
  const total = files.filter((file) => file.key !== "new").length + unseen;
  const named = files
    .filter((file) => file.key !== "new")
    .map((file) => ({ ...file, role: file.id === mine.keeper?.id ? "Keeper" : "" }));
  const firstOther = files.find((file) => file !== mine.keeper);
  const allOthers = name === "similar" && !mine.going;
  const quarantine = () => proposeQuarantine(name, { selection: { ids: [id] }, picks: mine.toSend() }, () => forget(id));
  const expand = () => {
    update({ expanded: [...state.expanded, id] });
    load();
  };
  const others = total > 2 ? `the other ${number(total - 1)}` : "the other";
  const ticked = mine.going && !(onlyFrom(name) && unseen) ? `${number(mine.going)} ticked` : "ticked";
  const why = whyKeeper(name, group, mine);
  const toCome = files.length > named.length ? ", and one that the merge makes" : "";
  const head = html`
    <p><strong>${count(total, name === "similar" ? "similar picture" : "file")}${toCome}.</strong> ${why}</p>
    <div class="actions">
      <${Button} shortcut="K"
        onClick=${() => keepGroups(name, { ids: [id] }, () => forget(id))}>
          ${total === 2 ? "Keep both" : `Keep all ${number(total)}`}<//>
      <${Button} shortcut="Q" class=${mine.going ? "primary" : ""}
        disabled=${!mine.keeper || !(mine.going || allOthers)} onClick=${quarantine}>
        Quarantine ${allOthers ? others : ticked}
      <//>
    </div>`;
  return html`
    <${Item} id=${id} label="the group of ${plain(files[0].name)}" head=${head} class="group ${name}">
      ${!mine.isAllProven && group.gains.length > 0 && html`
        <p class="gain"><${Badge} tone="good">Merge<//> carries over only what the ticked files add.</p>`}
      ${mine.isAllProven && group.gains.map((gain) => html`
        <p class="gain">
          <${Badge} tone="good">Merge<//> adds ${plain(gain.path)}${gain.reason && `: ${plain(gain.reason)}`}
        </p>`)}
      <div class="members">
        ${files.map((file, at) => html`
          <${Member} key=${file.key} file=${file} turn=${at + 1} files=${named} mine=${mine}
            compareKey=${file === firstOther ? "C" : null} />`)}
      </div>
      ${unseen > 0 && html`
        <p class="muted">
          ${count(unseen, "more file is", "more files are")} in this group
          ${group.unseen_going ? `, ${number(group.unseen_going)} of them ticked. ` : ". "}
          ${!state.expanded.includes(id) && html`<${Button} onClick=${expand}>Show them<//>`}
        </p>`}
    <//>`;
}

export function Groups({ name, data, empty }) {
  const quarantine = () => proposeQuarantine(name, { selection: selectionToSend() }, selectNothing);
  const actions = html`
    <${Button} onClick=${() => keepGroups(name, selectionToSend(), selectNothing)}>Keep all their files<//>
    ${name === "duplicates" && html`
      <${Button} class="primary" onClick=${quarantine}>Quarantine their copies${onlyFrom(name) && " in this folder"}<//>`}`;
  return html`
    <${Search} name=${name} data=${data} />
    ${data.found && html`
      <${List} dated="File date" empty=${empty} actions=${actions}>
        ${data.items.map((group) => html`<${Group} key=${group.id} name=${name} group=${group} />`)}
      <//>`}`;
}

export const Similar = ({ data }) => html`
  <p class="muted">Bursts, edits and look-alikes. None is a mere copy, so what goes is your own choice.</p>
  <${Groups} name="similar" data=${data} empty="There is nothing to decide." />`;
