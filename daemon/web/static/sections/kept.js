// What is always kept: the list, and the keeping and releasing of files and folders.

import { html } from "../vendor/htm-preact.js";
import { Item, List, Selector, selected } from "../lists.js";
import { Badge, Button, Empty, breakable } from "../parts.js";
import { Caption, Mosaic, Opener } from "../pictures.js";
import { post } from "../server.js";
import { change, complain, listName, load, tell, update } from "../store.js";
import { ListViewer, view } from "../viewer/viewer.js";
import { count, number, plain } from "../words.js";

const AT_A_TIME = 100;

// A little at a time, so that many show their progress and can be stopped. Gives the paths that changed.
async function inParts(address, ids) {
  const paths = [];
  let stopped = false;
  try {
    for (let done = 0; done < ids.length && !stopped; done += AT_A_TIME) {
      if (ids.length > AT_A_TIME)
        tell(`Working: ${number(done)} of ${number(ids.length)}`, { stop: () => (stopped = true) });
      for (const path of (await post(address, { ids: ids.slice(done, done + AT_A_TIME) })).paths) paths.push(path);
    }
    return paths;
  } catch (error) {
    complain(error);
  } finally {
    await load();
  }
}

export async function keepGroups({ ids }) {
  const paths = await inParts(`page/${listName()}/keep`, ids);
  if (paths)
    tell(`${count(paths.length, "file")} will always be kept.`, { undo: paths.length > 0 && (() => release(paths)) });
}

export async function keepFolder(path) {
  if (await change("page/kept/folder", { path }))
    tell("What is in that folder will always be kept.", { undo: () => release([path]) });
}

async function release(ids, remark = "") {
  const paths = await inParts("page/kept/release", ids);
  if (paths) tell(`You have stopped keeping ${count(paths.length, "item")}. ${remark}`);
}

function askToRelease(what, ids, inside) {
  const still = inside && `It still stays, because you keep the folder ${plain(inside)} around it.`;
  const words = still || "Nothing moves now. From now on, a copy there can be moved to the quarantine like any other.";
  update({ question: { title: `Stop keeping ${what}?`, words, yes: "Stop keeping", onYes: () => release(ids, still) } });
}

const StopKeeping = ({ item, ...rest }) => html`
  <${Button} shortcut="K" aria-label="Stop keeping ${plain(item.label)}" ...${rest}
    onClick=${() => askToRelease(plain(item.label), [item.id], item.inside)}>Stop keeping<//>`;

function KeptItem({ item }) {
  const label = plain(item.label);
  const over = html`
    <${Selector} item=${item} label=${label} class="corner" shortcut="X Space" />
    <span class="badges"><${Badge}>${item.reason}<//></span>`;
  return html`
    <${Item} item=${item} label=${label} class="tile">
      ${item.file ? html`
        <${Opener} file=${item.file} shortcut="Enter" onOpen=${() => view(item, item.file)}>${over}<//>
        <${Caption} file=${item.file} brief />` : html`
        <div class="picture"><${Mosaic} pictures=${item.pictures} />${over}</div>
        <div class="caption"><strong class="name">${breakable(label)}</strong></div>`}
      <div class="controls"><${StopKeeping} item=${item} class="quiet" /></div>
    <//>`;
}

const inViewer = (item) =>
  ({ files: [item.file], keeper: item.file, actionsFor: () => html`<${StopKeeping} item=${item} />` });

export function Kept({ data }) {
  const releaseSelected = () => askToRelease(count(selected().ids.length, "item"), selected().ids);
  return html`
    <p class="muted">dedupd never moves these files, or the files in these folders, even where they are copies.</p>
    <${List} dated="File date"
      empty=${html`<${Empty} icon="kept" title="Nothing is set to be always kept." />`} class="grid"
      actions=${html`<${Button} onClick=${releaseSelected}>Stop keeping selected<//>`}>
      ${data.items.map((item) => html`<${KeptItem} key=${item.id} item=${item} />`)}
    <//>
    <${ListViewer} items=${data.items.filter((item) => item.file)} describe=${inViewer} />`;
}
