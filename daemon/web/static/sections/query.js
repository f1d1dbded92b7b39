// "Do I have this?" for a picture that is dropped, pasted or chosen.

import { html } from "../vendor/htm-preact.js";
import { CompareButton } from "../compare.js";
import { Badge, Card, Progress } from "../parts.js";
import { post } from "../server.js";
import { go, state, update } from "../store.js";
import { KINDS, plain, sentence } from "../words.js";

async function lookUp(changes) {
  const query = { ...state.query, ...changes, found: null, error: "" };
  update({ query });
  if (!query.file) return;
  const parameters = new URLSearchParams({ name: query.file.name, limit: query.limit || 10 });
  if (query.threshold) parameters.set("threshold", query.threshold);
  const outcome = await post(`page/matches?${parameters}`, query.file).then(
    (found) => ({ found }),
    (error) => ({ error: error.message }),
  );
  if (state.query === query) update({ query: { ...query, ...outcome } });
}

// Anywhere on the page.
function receive(event, [file]) {
  if (!file || state.action) return;
  event.preventDefault();
  if (state.section !== "query") go({ section: "query" });
  lookUp({ file });
}
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => receive(event, event.dataTransfer.files));
addEventListener("paste", (event) => receive(event, event.clipboardData.files));

function Answer({ found: { answer, sentence: words, file, matches } }) {
  const yours = { ...file, role: "Yours" };
  const files = [yours, ...matches];
  return html`
    <div class="panel answer">
      <p class="lead"><strong class=${{ Yes: "good", No: "" }[answer] ?? "warn"}>${answer}.</strong> ${plain(words)}</p>
      <div class="members">
        <${Card} file=${yours} tone="yours" badges=${html`<${Badge} tone="warn">Yours<//>`} />
        ${matches.map((match) => html`
          <${Card} key=${match.id} file=${match} badges=${html`<${Badge}>${KINDS[match.kind]}<//>`}
            controls=${html`
              <div><${CompareButton} class="quiet" aria-label="Compare ${plain(match.name)}"
                files=${files} left=${match} right=${yours} /></div>`}>
            ${match.kind !== "exact" && html`<span>Yours against it: ${plain(match.reason)}.</span>`}
            ${"cosine" in match && html`<span class="muted">Cosine ${match.cosine}</span>`}
          <//>`)}
      </div>
    </div>`;
}

export function Query({ data }) {
  const { file, found, error } = state.query;
  const field = (name, label, limits) => html`
    <label class="field"><span>${label}</span>
      <input type="number" ...${limits} value=${state.query[name]}
        onInput=${(event) => event.target.validity.valid && lookUp({ [name]: event.target.value })} />
    </label>`;
  return html`
    <label class="drop">
      <strong>Drop or paste a picture, or choose one</strong>
      <span class="muted">It is only compared, not stored.</span>
      <input type="file" onChange=${(event) => receive(event, event.target.files)} />
    </label>
    <div aria-live="polite">
      ${error && html`<p class="alert bad">${plain(file.name)}: ${sentence(error)}</p>`}
      ${found && html`<${Answer} found=${found} />`}
      ${file && !found && !error && html`<${Progress} doing="looking for ${plain(file.name)}" />`}
    </div>
    <div class="options">
      ${field("limit", "Most matches", { min: 1, max: 1000 })}
      ${data.semantic && field("threshold", "Least cosine", { min: 0.05, max: 1, step: 0.01, placeholder: "default" })}
    </div>`;
}
