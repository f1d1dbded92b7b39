// The line that says what has just been done. The viewer shows it too, since that covers the page.

import { html } from "./vendor/htm-preact.js";
import { Button } from "./parts.js";
import { state, update } from "./store.js";
import { capital, plain } from "./words.js";

export const Notice = ({ notice = state.notice }) => html`
  <div id="notice" role="status">
    ${notice && html`
      <p class=${notice.failed ? "bad" : ""}>
        <span>${plain(capital(notice.text))}</span>
        ${notice.undo && html`<${Button} shortcut="U" onClick=${notice.undo}>Undo<//>`}
        ${notice.stop && html`<${Button} onClick=${notice.stop}>Stop<//>`}
        ${notice.failed && html`<${Button} onClick=${() => update({ notice: null })}>Close<//>`}
      </p>`}
  </div>`;
