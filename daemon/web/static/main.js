// The frame of the page: its header, the section that the address names, and the dialogs.

import { html, render } from "./vendor/htm-preact.js";
import { proposeUndo, watch } from "./actions.js";
import { Compare } from "./compare.js";
import { KEYS, keepFocus } from "./keyboard.js";
import { Button, Dialog } from "./parts.js";
import { PlanDialog } from "./plan-dialog.js";
import { DuplicateGroups, Folders } from "./sections/duplicates.js";
import { Similar } from "./sections/groups.js";
import { Kept } from "./sections/kept.js";
import { Overview } from "./sections/overview.js";
import { Quarantine } from "./sections/quarantine.js";
import { Query } from "./sections/query.js";
import { remove } from "./server.js";
import { start, state, update } from "./store.js";
import { capital, number, plain, when } from "./words.js";

const VIEWS = {
  overview: Overview,
  quarantine: Quarantine,
  duplicates: Folders,
  "duplicates/groups": DuplicateGroups,
  similar: Similar,
  kept: Kept,
  query: Query,
};
const TABS = ["overview", "quarantine", "duplicates", "similar", "kept", "query"];

const Link = ({ to, current = state.section === to, children }) => html`
  <a href="#${to}" aria-current=${current ? "page" : null}>${children}</a>`;
const signOut = () => remove("session").finally(() => location.reload());

const Header = ({ tab, common: { held, batch } }) => html`
  <header class="top">
    <strong class="brand">dedupd</strong>
    <nav aria-label="Sections">
      ${TABS.map((name) => html`
        <${Link} to=${name} current=${name === tab}>
          ${capital(name)} ${name === "quarantine" && held > 0 && html`<span class="count">${number(held)}</span>`}
        <//>`)}
    </nav>
    <div class="actions">
      ${batch && html`
        <${Button} shortcut="U" title="It was made ${when(batch)}. Key: U" onClick=${proposeUndo}>Undo last batch<//>`}
      <${Button} class="quiet wide-only" shortcut="?" onClick=${() => update({ help: true })}>Keys<//>
      <${Button} class="quiet" onClick=${signOut}>Sign out<//>
    </div>
  </header>`;

function Help() {
  const close = () => update({ help: false });
  return html`
    <${Dialog} kind="plan" title="Keys" onClose=${close}>
      <h2>Keys</h2>
      <dl class="body keys">${KEYS.map(([key, meaning]) => html`<dt><kbd>${key}</kbd></dt><dd>${meaning}</dd>`)}</dl>
      <footer class="actions"><${Button} onClick=${close}>Close<//></footer>
    <//>`;
}

const Notice = ({ notice }) => html`
  <div id="notice" role="status">
    ${notice && html`
      <p class=${notice.failed ? "bad" : ""}>
        <span>${plain(capital(notice.text))}</span>
        ${notice.undo && html`<${Button} shortcut="U" onClick=${notice.undo}>Undo<//>`}
        ${notice.stop && html`<${Button} onClick=${notice.stop}>Stop<//>`}
        ${notice.failed && html`<${Button} onClick=${() => update({ notice: null })}>Close<//>`}
      </p>`}
  </div>`;

function Page({ section, data, common, error, action, compare, help, notice }) {
  const [tab] = section.split("/");
  document.title = `${capital(tab)} · dedupd`;
  return html`
    <${Header} tab=${tab} common=${common} />
    <main>
      <div class="heading">
        <h1 tabindex="-1">${tab === "query" ? "Do I have this already?" : capital(tab)}</h1>
        ${tab === "duplicates" && html`
          <nav class="switch" aria-label="Views">
            <${Link} to="duplicates">By folder<//>
            <${Link} to="duplicates/groups">By group<//>
          </nav>`}
      </div>
      ${error && html`
        <p class="alert bad" role="alert">${plain(capital(error))}${data && " What is shown may be out of date."}</p>`}
      ${common.working && !action && html`
        <p class="alert">
          <span>Files are being moved.</span>
          <${Button} onClick=${() => watch(common.working)}>Show progress<//>
        </p>`}
      ${data ? html`<${VIEWS[section]} data=${data} />` : !error && html`<p class="empty">Loading…</p>`}
    </main>
    <${Notice} notice=${notice} />
    ${compare && html`<${Compare} key="compare" />`}
    ${action && html`<${PlanDialog} key="plan" action=${action} />`}
    ${help && html`<${Help} key="help" />`}`;
}

start(() => {
  const hadFocus = document.activeElement !== document.body;
  render(html`<${Page} ...${state} />`, document.querySelector("#app"));
  keepFocus(hadFocus);
});
