// The daemon, the roots and the latest events.

import { html } from "../vendor/htm-preact.js";
import { Badge, Progress } from "../parts.js";
import { count, plain, sentence, size, when } from "../words.js";

const TONES = {
  ...Object.fromEntries(["watching", "restored", "online", "added"].map((name) => [name, "good"])),
  ...Object.fromEntries(["quarantined", "polling", "warning"].map((name) => [name, "warn"])),
  ...Object.fromEntries(["offline", "unreadable", "purged", "missing"].map((name) => [name, "bad"])),
};

const Tile = ({ label, figure, children }) =>
  html`<div class="panel tile"><span class="muted">${label}</span><strong>${figure}</strong>${children}</div>`;

const Row = ({ label, path, note }) => html`
  <li>
    <${Badge} tone=${TONES[label]}>${label}<//>
    <div>${plain(path)}${note && html`<div class="muted">${plain(note)}</div>`}</div>
  </li>`;

function Activity({ running, pending, read, to_read: left }) {
  if (!running) return html`<span>Nothing moves by itself until <code>dedupd run</code> is started.</span>`;
  if (!pending) return html`<span>Up to date</span>`;
  return html`<${Progress} doing=${left ? "reading" : "catching up"} done=${read} total=${left && read + left} />`;
}

export const Overview = ({ data }) => html`
  ${data.paused && html`<p class="alert bad">${sentence(data.paused)}</p>`}
  ${data.without_keeper > 0 && html`
    <p class="alert warn">
      The keeper of ${count(data.without_keeper, "held file")} is offline. Plug it in, or restore from the quarantine.
    </p>`}
  <div class="tiles">
    <${Tile} label="Daemon" figure=${data.paused ? "Paused" : data.running ? "Running" : "Not running"}>
      <${Activity} ...${data} />
    <//>
    <${Tile} label="Indexed" figure=${count(data.files, "file")}><a href="#duplicates">See what is there twice</a><//>
    <${Tile} label="Held" figure=${size(data.bytes_held)}>
      <a href="#quarantine">Review ${count(data.common.held, "picture")}</a>
      ${data.quarantined > data.common.held && html`
        <span class="muted">with ${count(data.quarantined - data.common.held, "companion")}</span>`}
    <//>
  </div>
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
