// Each held file beside its keeper.

import { html } from "../vendor/htm-preact.js";
import { propose } from "../actions.js";
import { CompareButton } from "../compare.js";
import { Item, List, forget, selectNothing } from "../lists.js";
import { Badge, Button, Card } from "../parts.js";
import { selectionToSend } from "../store.js";
import { KINDS, count, number, plain, sentence, size, when } from "../words.js";

function Held({ held }) {
  const { id, trouble } = held;
  const file = { ...held.file, role: "Held" };
  const keeper = { ...held.keeper, role: "Keeper" };
  const act = (verb) => () => propose(verb, { ids: [id] }, () => forget(id));
  const isAllSaid = held.reason === `the ${KINDS[held.kind].toLowerCase()}`;
  const kind = html`<${Badge}>${held.chosen ? "Your choice" : KINDS[held.kind]}<//>`;
  const since = html`<span class="muted">Held ${when(held.time)}</span>`;
  const head = html`<p>${kind} ${isAllSaid ? "" : sentence(held.reason)} ${since}</p>`;
  return html`
    <${Item} id=${id} label=${plain(file.name)} head=${head} class="held">
      <div class="pair">
        <${Card} file=${file} badges=${html`<${Badge} tone="warn">Held<//>`} />
        <${Card} file=${keeper} badges=${html`
          <${Badge} tone=${trouble && !keeper.available ? "bad" : "good"}>Keeper<//>`} />
      </div>
      <footer class="actions">
        <${CompareButton} shortcut="C" files=${[keeper, file]} left=${keeper} right=${file} />
        <${Button} shortcut="R" class=${trouble && file.available ? "primary" : ""} disabled=${!file.available}
          onClick=${act("restore")}>Restore<//>
        <${Button} shortcut="Delete Backspace" class="danger" disabled=${Boolean(trouble)}
          onClick=${act("purge")}>Purge<//>
      </footer>
      ${trouble && html`
        <p class="alert bad"><strong>${trouble.heading}.</strong> ${trouble.what} ${trouble.remedy}</p>`}
    <//>`;
}

export function Quarantine({ data }) {
  const act = (verb) => () => propose(verb, selectionToSend(), selectNothing);
  const actions = html`
    <${Button} onClick=${act("restore")}>Restore selected<//>
    <${Button} class="danger" onClick=${act("purge")}>Purge selected<//>`;
  const which =
    data.total === data.all ? count(data.all, "picture") : `${count(data.total, "picture")} of ${number(data.all)}`;
  return html`
    ${data.all > 0 && html`
      <p class="muted">${which}, ${size(data.bytes)}. Nothing here is deleted until it is purged.</p>`}
    <${List} dated="Held" empty="Nothing is held." actions=${actions}>
      ${data.items.map((held) => html`<${Held} key=${held.id} held=${held} />`)}
    <//>`;
}
