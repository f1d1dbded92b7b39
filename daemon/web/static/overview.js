import { ask, count, el, plain, sentence, size, when } from "./dom.js";
import { badge } from "./cards.js";

const tile = (label, figure, note) =>
  el("div.tile", {}, el("span.muted", {}, label), el("strong", {}, figure), note);

function progress({ running, pending, read, to_read: left }) {
  if (!running) return el("span", {}, "Nothing moves by itself until dedupd run is started.");
  if (!pending) return el("span", {}, "Up to date");
  const bar = el("progress", { "aria-label": "Scan progress" });
  if (left) Object.assign(bar, { max: read + left, value: read });
  return el("span", {}, bar, left ? `${count(left, "file")} to read` : "Catching up");
}

function row(label, style, path, ...notes) {
  return el("li", {}, badge(label, style), el("div", {}, el("span.name", {}, plain(path)), ...notes));
}

export async function overview() {
  const status = await ask("page/overview");
  const daemon = status.paused ? "Paused" : status.running ? "Running" : "Not running";
  const note = (text) => text && el("span.muted", {}, text);
  const roots = status.roots.map((r) => row(r.state, r.state, r.path, note(r.reason && sentence(r.reason))));
  const events = status.events.map((e) =>
    row(e.event, e.event, e.path, note(when(e.time) + (e.details ? ` · ${plain(e.details)}` : ""))),
  );
  const held = el("a", { href: "#quarantine" }, `Review ${count(status.quarantined, "file")}`);
  const nodes = [
    el("h1", {}, "Overview"),
    status.paused && el("p.panel.failed", {}, sentence(status.paused)),
    el(
      "div.tiles",
      {},
      tile("Daemon", daemon, progress(status)),
      tile("Indexed", count(status.files, "file"), el("a", { href: "#duplicates" }, "Find duplicates")),
      tile("In quarantine", size(status.bytes_held), held),
    ),
    el("h2", {}, "Folders"),
    el("ul.panel.rows", {}, roots),
    el("h2", {}, "Recent events"),
    events.length ? el("ul.panel.rows", {}, events) : el("p.empty", {}, "Nothing has happened yet."),
  ];
  return { nodes, again: 3000, state: JSON.stringify(status) };
}
