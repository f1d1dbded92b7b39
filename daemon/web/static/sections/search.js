// How the search for groups stands, above the duplicates and the similar pictures.

import { html } from "../vendor/htm-preact.js";
import { Button, Progress } from "../parts.js";
import { remove } from "../server.js";
import { change, listName, load } from "../store.js";
import { sentence } from "../words.js";

// A search of a small library is over at once, and is not worth a bar that comes and goes.
const WORTH_SHOWING = 500;

export function Search({ data }) {
  const address = `page/${listName()}/search`;
  if (data.searching) {
    if (data.found && (data.all || data.files) && data.searching.total < WORTH_SHOWING) return null;
    const stop = html`<${Button} onClick=${() => remove(address).then(load, load)}>Stop<//>`;
    return html`<div class="panel"><${Progress} ...${data.searching}>${stop}<//></div>`;
  }
  if (data.found && !data.outdated && !data.problem) return null;
  const words = data.problem
    ? sentence(data.problem)
    : data.found
      ? "The library has changed since these groups were found, so there may be more."
      : "The search was stopped.";
  return html`
    <p class="alert ${data.problem ? "bad" : ""}">
      <span>${words}</span>
      <${Button} onClick=${() => change(address)}>Look again<//>
    </p>`;
}
