// What is marked to be kept: the list, and the making and lifting of marks.

import { html } from "../vendor/htm-preact.js";
import { Item, List, forget, selectNothing } from "../lists.js";
import { Button, Thumb, breakable } from "../parts.js";
import { post } from "../server.js";
import { change, load, selectionToSend, tell } from "../store.js";
import { count, number, plain } from "../words.js";

const AT_A_TIME = 100;

// A little at a time, so that many show their progress and can be stopped. Gives the paths that changed.
async function mark(list, verb, selection) {
  const paths = [];
  let stopped = false;
  try {
    const { ids } = selection.matching ? await post(`page/${list}/ids`, selection) : selection;
    for (let done = 0; done < ids.length && !stopped; done += AT_A_TIME) {
      if (ids.length > AT_A_TIME)
        tell(`Working: ${number(done)} of ${number(ids.length)}`, { stop: () => (stopped = true) });
      (await post(`page/${list}/${verb}`, { ids: ids.slice(done, done + AT_A_TIME) })).paths.forEach((path) =>
        paths.push(path),
      );
    }
    return paths;
  } catch (error) {
    tell(error.message, { failed: true });
  } finally {
    await load();
  }
}

export async function keepGroups(list, selection, whenDone) {
  const paths = await mark(list, "keep", selection);
  if (!paths) return;
  whenDone();
  tell(`${count(paths.length, "file")} marked to be kept.`, { undo: paths.length > 0 && (() => lift({ ids: paths })) });
}

export async function keepFolder(path) {
  if (await change("page/kept/folder", { path }))
    tell("What is in that folder will stay.", { undo: () => lift({ ids: [path] }) });
}

async function lift(selection, whenDone = () => {}) {
  const paths = await mark("kept", "lift", selection);
  if (!paths) return;
  whenDone();
  tell(`${count(paths.length, "mark")} lifted.`);
}

function Mark({ item }) {
  const label = plain(item.label);
  const head = html`
    ${item.is_folder ? html`<div class="thumb muted">Folder</div>` : html`<${Thumb} file=${item.file} />`}
    <p><strong>${breakable(label)}</strong><br /><span class="muted">${item.reason}</span></p>
    <${Button} shortcut="K" aria-label="Lift the mark of ${label}"
      onClick=${() => lift({ ids: [item.id] }, () => forget(item.id))}>Lift<//>`;
  return html`<${Item} id=${item.id} label=${label} head=${head} class="mark" />`;
}

export const Kept = ({ data }) => html`
  <p class="muted">dedupd never moves these. Once its mark is lifted, a file is judged like any other.</p>
  <${List} dated="File date" empty="Nothing is marked to be kept." class="close"
    actions=${html`<${Button} onClick=${() => lift(selectionToSend(), selectNothing)}>Lift selected<//>`}>
    ${data.items.map((item) => html`<${Mark} key=${item.id} item=${item} />`)}
  <//>`;
