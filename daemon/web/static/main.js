// The frame of the page: its navigation, the section that the address names, and the dialogs.

import { html, render } from "./vendor/htm-preact.js";
import { dismiss, proposeUndo, watch } from "./actions.js";
import { Icon } from "./icons.js";
import { KEYS, keepFocus } from "./keyboard.js";
import { Notice } from "./notice.js";
import { Button, Dialog } from "./parts.js";
import { PlanDialog } from "./plan-dialog.js";
import { Damaged } from "./sections/damaged.js";
import { DuplicateFolders, DuplicateGroups } from "./sections/duplicates.js";
import { Find } from "./sections/find.js";
import { Likely, Similar } from "./sections/groups.js";
import { Kept } from "./sections/kept.js";
import { Overview } from "./sections/overview.js";
import { Quarantine, QuarantineFolders } from "./sections/quarantine.js";
import { remove } from "./server.js";
import { news, start, state, tell, update } from "./store.js";
import { capital, number, plain, undoable, when } from "./words.js";

const TABS = {
  overview: "Overview",
  duplicates: "Duplicates",
  similar: "Similar",
  quarantine: "Quarantine",
  damaged: "Damaged",
  kept: "Always kept",
  find: "Find a picture",
};
const TABS_ON_A_PHONE = 4; // the rest are behind "More"
// By the address after the #: what draws it, and its name among the views of its tab.
const VIEWS = {
  overview: [Overview],
  duplicates: [DuplicateFolders, "By folder"],
  "duplicates/groups": [DuplicateGroups, "By picture"],
  "duplicates/likely": [Likely, "Likely copies"],
  similar: [Similar],
  quarantine: [Quarantine, "By picture"],
  "quarantine/folders": [QuarantineFolders, "By folder"],
  damaged: [Damaged],
  kept: [Kept],
  find: [Find],
};

const Link = ({ to, current, children }) => html`<a href="#${to}" aria-current=${current ? "page" : null}>${children}</a>`;

const signOut = () =>
  remove("session").then(
    () => location.reload(),
    (error) => tell(`You are still signed in. ${capital(error.message)}`, { failed: true }),
  );

function Navigation({ tab, common, menu }) {
  const counts = { quarantine: common.held, damaged: common.damaged };
  const links = Object.entries(TABS).map(([name, label]) => html`
    <${Link} to=${name} current=${name === tab}>
      <${Icon} name=${name} /><span>${label}</span>
      ${counts[name] > 0 && html`<span class="count">${number(counts[name])}</span>`}
    <//>`);
  return html`
    <nav class="sections" aria-label="Sections">
      <strong class="brand">dedupd</strong>
      ${links.slice(0, TABS_ON_A_PHONE)}
      <${Button} class="more" icon="more" aria-expanded=${String(menu)} onClick=${() => update({ menu: !menu })}>More<//>
      <div class="rest ${menu ? "shown" : ""}" onClick=${() => update({ menu: false })}>
        ${links.slice(TABS_ON_A_PHONE)}
        <${Button} class="keys-button" shortcut="?" onClick=${() => update({ help: true })}>Keyboard shortcuts<//>
        <${Button} onClick=${signOut}>Sign out<//>
      </div>
    </nav>`;
}

// It has one height whatever it says, and stays in sight, so nothing below it moves or is covered.
function Heading({ tab, common: { undo, working }, action, notice, error, viewing }) {
  const usual = working && !action
    ? html`<span>Files are being moved.</span><${Button} onClick=${() => watch(working)}>Show progress<//>`
    : undo && html`
      <${Button} class="quiet" icon="undo" shortcut="U" title="That was on ${when(undo.time)}"
        onClick=${proposeUndo}>Undo ${undoable(undo)}<//>`;
  return html`
    <div class="heading">
      <h1 tabindex="-1">${TABS[tab]}</h1>
      ${!viewing && html`<${Notice} ...${news()} />`}
      <div class="usual" hidden=${Boolean(notice || error)}>${usual}</div>
    </div>`;
}

function Views({ tab, section }) {
  const views = Object.keys(VIEWS).filter((name) => name.split("/")[0] === tab);
  return views.length > 1 && html`
    <nav class="switch" aria-label="Views">
      ${views.map((name) => html`<${Link} to=${name} current=${name === section}>${VIEWS[name][1]}<//>`)}
    </nav>`;
}

function Help() {
  const close = () => update({ help: false });
  return html`
    <${Dialog} kind="plan" title="Keyboard shortcuts" onClose=${close}>
      <h2>Keyboard shortcuts</h2>
      <div class="body" tabindex="0">
        ${Object.entries(KEYS).map(([where, keys]) => html`
          <h3>${where}</h3>
          <dl class="keys">${keys.map(([key, meaning]) => html`<dt><kbd>${key}</kbd></dt><dd>${meaning}</dd>`)}</dl>`)}
      </div>
      <footer class="actions"><${Button} onClick=${close}>Close<//></footer>
    <//>`;
}

// For a change that moves no file, and so has no plan.
function Question({ title, words, yes, onYes }) {
  const close = () => update({ question: null });
  const agree = () => {
    close();
    onYes();
  };
  return html`
    <${Dialog} kind="plan" title=${title} onClose=${close}>
      <h2>${title}</h2>
      <p>${words}</p>
      <footer class="actions">
        <${Button} onClick=${close}>Cancel<//>
        <${Button} class="primary" autofocus onClick=${agree}>${yes}<//>
      </footer>
    <//>`;
}

function Page({ section, data, common, error, action, question, help, menu }) {
  const [tab] = section.split("/");
  document.title = `${TABS[tab]} · dedupd`;
  return html`
    <${Navigation} tab=${tab} common=${common} menu=${menu} />
    <main>
      <${Heading} ...${state} tab=${tab} />
      <${Views} tab=${tab} section=${section} />
      ${data ? html`<${VIEWS[section][0]} data=${data} />` : !error && html`<p class="empty">Loading…</p>`}
    </main>
    ${action && html`<${PlanDialog} key="plan" action=${action} />`}
    ${question && html`<${Question} key="question" ...${question} />`}
    ${help && html`<${Help} key="help" />`}`;
}

function draw() {
  const hadFocus = document.activeElement !== document.body;
  render(html`<${Page} ...${state} />`, document.querySelector("#app"));
  keepFocus(hadFocus);
}

function leaveDialogs() {
  dismiss();
  update({ question: null, help: false, menu: false });
}

start(draw, leaveDialogs);
