// Each damaged file beside its good copy.

import { html } from "../vendor/htm-preact.js";
import { propose } from "../actions.js";
import { Item, List, Selector, selected } from "../lists.js";
import { Badge, Button, Empty } from "../parts.js";
import { Caption, Opener } from "../pictures.js";
import { ListViewer, view } from "../viewer/viewer.js";
import { plain, sentence } from "../words.js";

const NOTHING = html`
  <${Empty} icon="done" title="No file is known to be damaged.">
    <code>dedupd damaged --scrub</code> reads every file in full, and finds damage that a scan cannot see.
  <//>`;

// By how the other file was found: what to call it, and what to do if dedupd cannot heal from it.
const OTHERS = {
  by_content: ["Good copy", "Its good copy is offline, or has changed."],
  by_part: ["Probably the good copy", "Its good copy is offline, or has changed."],
  by_digest: ["Good copy", "The disk cannot read it. Check the disk, and replace the file by hand."],
  in_quarantine: ["Good copy, in the quarantine", "Restore the good copy from the quarantine."],
  by_name: ["Perhaps a good copy", "Only its name, size and date match. Compare the two, and replace the file by hand."],
  twin: ["Almost the same file", "Nothing proves which of the two is the good one. Compare them."],
  nowhere: ["", "No good copy is known. Look for one in your backups and on old drives."],
};

const toneOf = (found) => (["twin", "by_name", "by_part"].includes(found) ? "warn" : "good");
const filesOf = ({ file, other, found }) => [
  ...(other ? [{ ...other, key: "other", role: OTHERS[found][0], tone: toneOf(found) }] : []),
  { ...file, role: "Damaged", tone: "bad" },
];

function advice({ can_heal: canHeal, why_not: whyNot, found }) {
  if (whyNot) return `dedupd cannot heal it: ${plain(whyNot)}.`;
  return canHeal ? "" : (OTHERS[found]?.[1] ?? "Looking for a good copy…");
}

const Heal = ({ item }) => html`
  <${Button} class="primary" shortcut="H" disabled=${!item.can_heal}
    onClick=${() => propose("heal", { ids: [item.id] })}>Heal<//>`;

function Pair({ item }) {
  const name = plain(item.file.name);
  return html`
    <${Item} item=${item} label=${name} class="panel group" style=${{ "--files": "2" }}>
      <header>
        <${Selector} item=${item} label=${name} />
        <p><strong>${sentence(item.why)}</strong> <span class="muted">${advice(item)}</span></p>
      </header>
      <div class="members">
        ${filesOf(item).map((file) => html`
          <div key=${file.role} class="tile">
            <${Opener} file=${file} whole shortcut="Enter" onOpen=${() => view(item, file)}>
              <span class="badges"><${Badge} tone=${file.tone}>${file.role}<//></span>
            <//>
            <${Caption} file=${file} />
          </div>`)}
      </div>
      <footer class="actions">${item.can_heal && html`<${Heal} item=${item} />`}</footer>
    <//>`;
}

function inViewer(item) {
  const files = filesOf(item);
  const warning = html`<p class="alert">${sentence(item.why)} ${advice(item)}</p>`;
  return { files, keeper: files[0], warning, actionsFor: () => html`<${Heal} item=${item} />` };
}

export const Damaged = ({ data }) => html`
  <${List} dated="File date" empty=${NOTHING} class="groups"
    actions=${html`<${Button} class="primary" onClick=${() => propose("heal", selected())}>Heal selected<//>`}>
    ${data.items.map((item) => html`<${Pair} key=${item.id} item=${item} />`)}
  <//>
  <${ListViewer} items=${data.items} describe=${inViewer} />`;
