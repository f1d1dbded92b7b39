// What needs attention, the daemon, the folders and the latest events.

import { html } from "../vendor/htm-preact.js";
import { Badge, Progress } from "../parts.js";
import { TILE_SIDE, Thumb } from "../pictures.js";
import { capital, count, plain, sentence, size, when } from "../words.js";
import { Troubles } from "./quarantine.js";

const TONES = {
  ...Object.fromEntries(["watching", "restored", "online", "added", "marked", "healed"].map((name) => [name, "good"])),
  ...Object.fromEntries(["quarantined", "polling", "warning"].map((name) => [name, "warn"])),
  ...Object.fromEntries(["offline", "unreadable", "purged", "missing", "damaged", "gone"].map((name) => [name, "bad"])),
};
// Where the page has another word than the log.
const EVENTS = { purged: "deleted", kept: "stayed", marked: "always kept", unmarked: "no longer kept" };

const Figure = ({ label, figure, children }) =>
  html`<div class="panel figure"><span class="muted">${label}</span><strong>${figure}</strong>${children}</div>`;

const Row = ({ label, path, note }) => html`
  <li class="event">
    <${Badge} tone=${TONES[label]}>${capital(EVENTS[label] ?? label)}<//>
    <div>${plain(path)}${note && html`<div class="muted">${plain(note)}</div>`}</div>
  </li>`;

function Activity({ running, pending, read, to_read: left }) {
  if (!running) return html`<span>Nothing moves by itself until you start <code>dedupd run</code>.</span>`;
  if (!pending) return html`<span>It is up to date.</span>`;
  return html`<${Progress} doing=${left ? "reading" : "catching up"} done=${read} total=${left && read + left} />`;
}

export const Overview = ({ data }) => html`
  ${data.paused && html`<p class="alert bad">${sentence(data.paused)}</p>`}
  <${Troubles} troubles=${data.troubles} />
  ${data.damaged > 0 && html`
    <p class="alert bad"><a href="#damaged">${count(data.damaged, "file is", "files are")} damaged.</a></p>`}
  ${data.gone > 0 && html`
    <p class="alert bad">${count(data.gone, "picture has", "pictures have")} disappeared in the last 30 days, with no copy left.</p>`}
  <div class="figures">
    <${Figure} label="Your library" figure=${count(data.files, "file")}><a href="#duplicates">See the duplicates</a><//>
    <${Figure} label="In the quarantine" figure=${size(data.bytes_held)}>
      <a href="#quarantine">See ${count(data.common.held, "picture")}</a>
      ${!data.troubles && html`<span class="muted">Checking their keepers…</span>`}
    <//>
    <${Figure} label="Watching for new files" figure=${data.paused ? "Paused" : data.running ? "On" : "Off"}>
      <${Activity} ...${data} />
    <//>
  </div>
  ${data.latest.length > 0 && html`
    <h2>Last moved to the quarantine</h2>
    <a class="strip" href="#quarantine" aria-label="See the pictures in the quarantine">
      ${data.latest.map((file) => html`<${Thumb} key=${file.id} file=${file} side=${TILE_SIDE} />`)}
    </a>`}
  <h2>Folders</h2>
  <ul class="panel rows">${data.roots.map((root) => html`
    <${Row} label=${root.state} path=${root.path} note=${root.reason && sentence(root.reason)} />`)}</ul>
  <h2>Recent events</h2>
  ${!data.events.length ? html`<p class="empty">Nothing has happened yet.</p>` : html`
    <ul class="panel rows">
      ${data.events.map((each) => html`
        <${Row} label=${each.event} path=${each.path}
          note=${[when(each.time), each.details].filter(Boolean).join(" · ")} />`)}
    </ul>`}`;
