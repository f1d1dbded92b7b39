// The viewer's table of what two files are and hold. The keeper is always on the left.

import { html, useState } from "../vendor/htm-preact.js";
import { Check, breakable } from "../parts.js";
import { capital, dimensions, formatOf, length, plain, sentence, size, when } from "../words.js";
import { Role } from "./panes.js";

const OF_THE_FILE = {
  Folder: (file) => file.folder.label,
  Format: formatOf,
  Pixels: dimensions,
  Length: (file) => (file.seconds ? length(file.seconds) : ""),
  Size: (file) => (file.bytes >= 0 ? size(file.bytes) : ""),
  "File date": (file) => (file.modified ? when(file.modified) : ""),
};

const inWords = (label) => capital(label.replace(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, " "));

// Each is a label, the two values, and whether they are the same.
function rowsOf(files, pair) {
  const row = (label, [a, b = a]) => [label, a, b, a === b];
  const related = (pair?.related ?? []).map((ofOne) => ofOne.map((each) => each.name).join(", "));
  const tags = (pair?.tags ?? []).map(([label, a, b, isSame]) =>
    [inWords(label), a, !isSame && a === b ? `${b}, but different` : b, isSame]);
  const own = Object.entries(OF_THE_FILE).map(([label, of]) => row(label, files.map(of)));
  return [...own, row("Related files", related), ...tags].filter(([, a, b]) => a || b);
}

function Verdict({ left, right, pair }) {
  if (pair === null) return null; // one of them is empty, or not there
  if (!pair) return html`<p class="muted">Comparing…</p>`;
  if (pair.error) return html`<p class="bad">${sentence(pair.error)}</p>`;
  return html`
    <p>
      <strong>${plain(right.name)}, compared with ${left.role === "Keeper" ? "the keeper" : plain(left.name)}:</strong>
      ${` ${plain(pair.verdict)}.`}${pair.orientation && " It is shown turned to match."}
    </p>
    ${pair.losses.length > 0 && html`
      <ul class="waived warn">${pair.losses.map((words) => html`<li>${sentence(words)}</li>`)}</ul>`}`;
}

export function Details({ left, right, pair, children }) {
  const [all, setAll] = useState(false);
  const files = [left, right].filter(Boolean);
  const rows = rowsOf(files, pair);
  const same = right ? rows.filter((row) => row[3]) : [];
  const cell = (value) => html`<td>${value ? breakable(plain(value)) : html`<span class="muted">none</span>`}</td>`;
  return html`
    <aside class="details" tabindex="0" aria-label="Details">
      ${children}
      ${right && html`<${Verdict} left=${left} right=${right} pair=${pair} />`}
      <table>
        <thead>
          <tr><td />${files.map((file) => html`
            <th scope="col"><${Role} file=${file} /><div>${breakable(plain(file.name))}</div></th>`)}</tr>
        </thead>
        <tbody>
          ${[...rows.filter((row) => !same.includes(row)), ...(all ? same : [])].map((row) => html`
            <tr class=${same.includes(row) ? "muted" : ""}>
              <th scope="row">${plain(row[0])}</th>${row.slice(1, 1 + files.length).map(cell)}
            </tr>`)}
        </tbody>
      </table>
      ${same.length > 0 && html`<${Check} checked=${all} onChange=${setAll}>Also show what is the same<//>`}
    </aside>`;
}
