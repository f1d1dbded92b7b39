// "Do I have this already?" for a picture that is dropped, pasted or chosen.

import { html } from "../vendor/htm-preact.js";
import { Icon } from "../icons.js";
import { Badge, Progress } from "../parts.js";
import { Caption, Opener } from "../pictures.js";
import { post } from "../server.js";
import { go, load, state, update } from "../store.js";
import { ListViewer, view } from "../viewer/viewer.js";
import { KINDS, plain, sentence } from "../words.js";

// The server's own words for these are meant for programs.
const REFUSALS = {
  408: "it took too long to send. Try again",
  413: "it is too large to look up here. Use dedupd query in a terminal",
  422: "this is not a picture or a video that dedupd can read",
};

async function whyNotSent(file) {
  if (!(await file.slice(0, 1).arrayBuffer().catch(() => null))) return "it cannot be read. Choose one picture, not a folder";
  if (!file.size) return "this file is empty";
  // A server that refuses a body may hang up before the browser has read why.
  const { most_mb: most } = await post("page/find");
  return file.size > most * 2 ** 20 && REFUSALS[413];
}

async function upload(file) {
  const error = await whyNotSent(file);
  return error ? { error } : post(`page/dropped?${new URLSearchParams({ name: file.name })}`, file);
}

// The server keeps the picture in memory, and the page asks about it as it asks for any list.
async function send(file) {
  update({ lookup: { ...state.lookup, file, id: "", error: "", sendAgain: () => send(file) } });
  const outcome = await upload(file).catch((error) => ({ error: REFUSALS[error.status] ?? error.message }));
  if (state.lookup.file !== file) return;
  update({ lookup: { ...state.lookup, ...outcome } });
  load();
}

// Anywhere on the page.
function receive(event, [file]) {
  if (!file || state.action) return;
  event.preventDefault();
  if (state.section !== "find") go({ section: "find" });
  send(file);
}
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => receive(event, event.dataTransfer.files));
addEventListener("paste", (event) => receive(event, event.clipboardData.files));

function inViewer({ file, matches }) {
  const yours = { ...file, role: "Your file", tone: "warn" };
  return { files: [...matches, yours], keeper: matches[0] ?? yours };
}

function Answer({ found }) {
  const { answer, sentence: words, file, matches } = found;
  const tile = (each, badge, more) => html`
    <div key=${each.id} class="tile">
      <${Opener} file=${each} whole onOpen=${() => view(found, each)}><span class="badges">${badge}</span><//>
      <${Caption} file=${each}>${more}<//>
    </div>`;
  const theirs = matches.map((match) => tile(match, html`<${Badge}>${KINDS[match.kind]}<//>`, html`
    ${match.kind !== "exact" && html`<span>Your file, compared with it: ${plain(match.reason)}.</span>`}
    ${"cosine" in match && html`<span class="muted">Similarity ${match.cosine}</span>`}`));
  return html`
    <div class="panel answer">
      <p class="lead"><strong class=${{ Yes: "good", No: "" }[answer] ?? "warn"}>${answer}.</strong> ${plain(words)}</p>
      <div class="members">
        ${[theirs[0], tile(file, html`<${Badge} tone="warn">Your file<//>`), ...theirs.slice(1)]}
      </div>
    </div>`;
}

export function Find({ data }) {
  const { file, id, error } = state.lookup;
  const found = id && data.found?.file?.id === id && { ...data.found, id };
  function set(name, { validity, value }) {
    if (!validity.valid) return;
    update({ lookup: { ...state.lookup, [name]: value } });
    load();
  }
  const field = (name, label, limits) => html`
    <label class="field"><span>${label}</span>
      <input type="number" ...${limits} value=${state.lookup[name]} onInput=${(event) => set(name, event.target)} />
    </label>`;
  return html`
    <label class="drop">
      <${Icon} name="picture" />
      <strong>Do you have it already? Drop, paste or choose a picture.</strong>
      <span class="muted">It is only compared, and is not stored.</span>
      <input type="file" onChange=${(event) => receive(event, event.target.files)} />
    </label>
    <div aria-live="polite">
      ${error && html`<p class="alert bad">${plain(file.name)}: ${sentence(error)}</p>`}
      ${found && html`<${Answer} found=${found} />`}
      ${file && !found && !error && html`<${Progress} doing="looking for ${plain(file.name)}" />`}
    </div>
    <${ListViewer} items=${found ? [found] : []} describe=${inViewer} />
    ${file && html`
      <div class="facets">
        ${field("limit", "Matches to show", { min: 1, max: 1000 })}
        ${data.semantic &&
          field("threshold", "Least similarity", { min: 0.05, max: 1, step: 0.01, placeholder: "default" })}
      </div>`}`;
}
