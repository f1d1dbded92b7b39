// Groups of duplicates or of similar pictures: pick the keeper, tick what goes, or keep them all.

import { html } from "../vendor/htm-preact.js";
import { propose } from "../actions.js";
import { CompareButton } from "../compare.js";
import { Item, List, forget, selectNothing } from "../lists.js";
import { Badge, Button, Card, Check } from "../parts.js";
import { load, selectionToSend, state, update } from "../store.js";
import { KINDS, count, number, plain, sentence } from "../words.js";
import { keepGroups } from "./kept.js";
import { Search } from "./search.js";

// A group as the user has arranged it: the server's suggestion, with their own changes over it.
function arranged(name, group) {
  const pick = state.picks[name][group.id] ?? { keeper: "", ticks: {} };
  const suggested = group.files.find((file) => file.key === group.keeper);
  const keeper = group.files.find((file) => file.key === pick.keeper) ?? suggested;
  const isTicked = (file) => file !== keeper && file.key !== "new" && (pick.ticks[file.id] ?? Boolean(file.goes));
  const save = (changes) =>
    update({ picks: { ...state.picks, [name]: { ...state.picks[name], [group.id]: { ...pick, ...changes } } } });
  return {
    keeper,
    isTicked,
    isSuggested: keeper === suggested,
    going: group.files.filter(isTicked).length + group.unseen_going,
    tick: (file, on) => save({ ticks: { ...pick.ticks, [file.id]: on } }),
    makeKeeper(file) {
      const { [file.id]: _, [keeper.id]: __, ...ticks } = pick.ticks;
      // The two change places. Among duplicates, the old keeper is a copy from then on.
      const swapped = name === "similar" ? isTicked(file) : keeper === suggested || Boolean(keeper.goes);
      save({
        keeper: file.key === "new" ? "" : file.key,
        ticks: keeper.key === "new" ? ticks : { ...ticks, [keeper.id]: swapped },
      });
    },
    // The frame that is suggested may change, so for similar pictures the one on show is named.
    toSend() {
      if (name === "similar") return this.going ? { ...pick, keeper: keeper.id } : { keeper: keeper.id, others: true };
      return state.picks[name][group.id] && { ...pick, keeper: keeper === suggested ? "" : keeper.id };
    },
  };
}

function Member({ file, turn, files, mine, compareKey }) {
  const isKeeper = file === mine.keeper;
  const name = plain(file.name);
  const badges = [
    isKeeper && html`<${Badge} tone="good">Keeper<//>`,
    !isKeeper && file.kind && mine.isSuggested && html`<${Badge}>${KINDS[file.kind]}<//>`,
    file.kept && html`<${Badge} tone="good">Kept<//>`,
  ].filter(Boolean);
  const controls =
    mine.keeper &&
    !isKeeper && html`
    ${file.key !== "new" && html`
      <${Check} label="Quarantine ${name}" checked=${mine.isTicked(file)} disabled=${file.replaced && mine.isSuggested}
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
      ${file.key === "new" && html`<span>The better file is copied here.</span>`}
      ${file.taken && html`<span class="muted">Taken ${plain(file.taken.replace("T", " "))}</span>`}
      ${"sharpness" in file && html`<span class="muted">Sharpness ${Math.round(file.sharpness * 100)}%</span>`}
      ${mine.isSuggested && file.note && file.note !== `the ${KINDS[file.kind]?.toLowerCase()}` && html`
        <span>${sentence(file.note)}</span>`}
      ${mine.isSuggested && file.stays && html`<span class="warn">Stays, since ${plain(file.stays)}.</span>`}
    <//>`;
}

function whyKeeper(name, group, { keeper, isSuggested }) {
  if (!keeper) return "Looking for the sharpest…";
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
  const quarantine = () =>
    propose(
      `quarantine/${name}`,
      { selection: { ids: [id] }, picks: mine.toSend() ? { [id]: mine.toSend() } : {} },
      () => forget(id),
    );
  const expand = () => {
    update({ expanded: [...state.expanded, id] });
    load();
  };
  const others = total > 2 ? `the other ${number(total - 1)}` : "the other";
  const ticked = mine.going ? `${number(mine.going)} ticked` : "ticked";
  const why = whyKeeper(name, group, mine);
  const head = html`
    <p><strong>${count(total, name === "similar" ? "similar picture" : "file")}.</strong> ${why}</p>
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
      ${mine.isSuggested && group.gains.map((gain) => html`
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
  const quarantine = () =>
    propose(`quarantine/${name}`, { selection: selectionToSend(), picks: state.picks[name] }, selectNothing);
  const actions = html`
    <${Button} onClick=${() => keepGroups(name, selectionToSend(), selectNothing)}>Keep all their files<//>
    ${name === "duplicates" && html`<${Button} class="primary" onClick=${quarantine}>Quarantine their copies<//>`}`;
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
