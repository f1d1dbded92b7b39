// What is marked to be kept: the list, and the making and lifting of marks.

import { html } from "../vendor/htm-preact.js";
import { Item, List, forget, selectNothing } from "../lists.js";
import { Button, Thumb } from "../parts.js";
import { change, selectionToSend, tell } from "../store.js";
import { count, facts, plain } from "../words.js";

export function keep(address, body, whenDone = () => {}) {
  change(address, body, ({ paths }) => {
    whenDone();
    const said = body.path ? "What is in that folder will stay." : `${count(paths.length, "file")} marked to be kept.`;
    tell(said, { undo: paths.length > 0 && (() => lift({ ids: paths })) });
  });
}

function lift(selection, whenDone = () => {}) {
  change("page/kept/lift", selection, ({ paths }) => {
    whenDone();
    tell(`${count(paths.length, "mark")} lifted.`);
  });
}

function Mark({ item }) {
  const label = plain(item.label);
  const head = html`
    ${item.is_folder ? html`<div class="thumb muted">Folder</div>` : html`<${Thumb} file=${item.file} />`}
    <p><strong>${label}</strong><br /><span class="muted">${[item.reason, facts(item.file)].filter(Boolean).join(" · ")}</span></p>
    <${Button} shortcut="K" aria-label="Lift the mark of ${label}" onClick=${() => lift({ ids: [item.id] }, () => forget(item.id))}>Lift<//>`;
  return html`<${Item} id=${item.id} label=${label} head=${head} class="mark" />`;
}

export const Kept = ({ data }) => html`
  <p class="muted">dedupd never moves these. Once its mark is lifted, a file is judged like any other.</p>
  <${List} noun="mark" dated="File date" empty="Nothing is marked to be kept." class="close"
    actions=${html`<${Button} onClick=${() => lift(selectionToSend(), selectNothing)}>Lift selected<//>`}>
    ${data.items.map((item) => html`<${Mark} key=${item.id} item=${item} />`)}
  <//>`;
