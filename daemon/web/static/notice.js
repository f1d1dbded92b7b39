// The line that says what has just been done. It has a place of its own, so it covers no control.

import { html } from "./vendor/htm-preact.js";
import { Button, IconButton } from "./parts.js";
import { state, update } from "./store.js";
import { capital, plain } from "./words.js";

const Line = ({ text, failed, undo, stop }) => html`
  <p class=${failed ? "bad" : ""}>
    <${IconButton} icon="close" label="Close the notice" onClick=${() => update({ notice: null })} />
    <span tabindex="0">${plain(capital(text))}</span>
    ${undo && html`<${Button} shortcut="U" onClick=${undo}>Undo<//>`}
    ${stop && html`<${Button} onClick=${stop}>Stop<//>`}
  </p>`;

const Outage = ({ error, data }) => html`
  <p class="bad" role="alert">
    <span tabindex="0">${plain(capital(error))}${data && " What you see may be out of date."}</span>
  </p>`;

export const Notice = ({ notice = state.notice }) => html`
  <div id="notice" role="status">
    ${state.error && !notice?.failed ? html`<${Outage} ...${state} />` : notice && html`<${Line} ...${notice} />`}
  </div>`;
