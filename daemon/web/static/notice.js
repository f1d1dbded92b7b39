// The line that says what has just been done. It has a place of its own, so it covers no control.

import { html } from "./vendor/htm-preact.js";
import { Button, IconButton } from "./parts.js";
import { capital, plain } from "./words.js";

const Line = ({ text, failed, undo, stop, onClose }) => html`
  <p class=${failed ? "bad" : ""}>
    <${IconButton} icon="close" label="Close the notice" onClick=${onClose} />
    <span tabindex="0">${plain(capital(text))}</span>
    ${undo && html`<${Button} shortcut="U" onClick=${undo}>Undo<//>`}
    ${stop && html`<${Button} onClick=${stop}>Stop<//>`}
  </p>`;

const Outage = ({ error, hasData }) => html`
  <p class="bad" role="alert">
    <span tabindex="0">${plain(capital(error))}${hasData && " What you see may be out of date."}</span>
  </p>`;

export const Notice = ({ notice, error, hasData, onClose }) => html`
  <div id="notice" role="status">
    ${error && !notice?.failed
      ? html`<${Outage} error=${error} hasData=${hasData} />`
      : notice && html`<${Line} ...${notice} onClose=${onClose} />`}
  </div>`;
