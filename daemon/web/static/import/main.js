// The page of `dedupd import --review`: choose, confirm, watch, and read the verdict.

import { html, render } from "../vendor/htm-preact.js";
import { Notice } from "../notice.js";
import { Button, Dialog, Empty, Progress, breakable } from "../parts.js";
import { takeTicket } from "../server.js";
import { count, number, plain, sentence, size } from "../words.js";
import { LeftOut, showPrivate } from "./left-out.js";
import { Enlarged, List } from "./lists.js";
import { addressOf, askAboutUndo, change, close, place, start, state, update } from "./state.js";

const TABS = { new: "New", changes: "Replaced or merged", dates: "Guessed dates", left: "Left out", files: "Every file" };
const ABOUT = {
  changes: "Your library has these pictures, but the source has a better file, or more tags or related files.",
  dates: "These do not say when they were taken, so they may be filed under the wrong day.",
  files: "All that the import does to files, sidecars and documents too.",
};
const WILL = { add: "adds {}", move: "moves {} to the quarantine", restore: "puts back {}", remove: "removes {}" };
const DID = { add: "added {}", move: "moved {} to the quarantine", restore: "put back {}", remove: "removed {}" };
const sum = (counts) => Object.values(counts).reduce((all, each) => all + each, 0);

const inWords = (totals, verbs) => Object.keys(verbs).filter((action) => totals[action])
  .map((action) => verbs[action].replace("{}", `${count(totals[action].files, "file")} (${size(totals[action].bytes)})`))
  .join(", and ");

const Failures = ({ count: all, listed }, words) => all > 0 && html`
  <p class="warn"><strong>${count(all, "file")} ${words}</strong></p>
  <ul class="files">
    ${listed.map(({ path, why }) => html`<li>${breakable(plain(path))}: ${plain(why)}</li>`)}
    ${all > listed.length && html`<li>And ${number(all - listed.length)} more.</li>`}
  </ul>`;

function Report({ is_undo: isUndo, is_complete: isComplete, totals, failed, problem }) {
  const did = inWords(totals, DID) || "changed nothing";
  return html`
    <section class="panel report" role="status">
      <p class="lead">${isUndo ? "The undo" : "The import"} ${did}.</p>
      ${!isUndo && totals.add && html`<p class="muted">Each file was read back from the disk to check it.</p>`}
      ${problem && html`<p class="bad">${sentence(problem)}</p>`}
      ${!isComplete && !problem && !failed.count && html`<p class="warn">It was stopped before its end.</p>`}
      ${Failures(failed, isUndo ? "could not be undone." : "could not be copied.")}
    </section>`;
}

function Private({ now }) {
  const { shown, hidden } = now.private;
  if (!(shown || hidden)) return null;
  return html`
    <p class="alert">
      <span>${shown ? "Private pictures are shown." : `The lists hide ${count(hidden, "private picture")} of this import.`}</span>
      <${Button} onClick=${() => showPrivate(!shown)}>${shown ? "Hide them" : "Show them"}<//>
    </p>`;
}

// Its button keeps its place whatever it says, since ticks change it.
function Bar({ now, sending }) {
  const { plan, progress, unticked } = now;
  const does = plan && inWords(plan.totals, WILL);
  const isReady = plan?.can_go_ahead && !sending;
  return html`
    <footer class="bar">
      <div aria-live="polite">
        ${plan && !sending ? html`
          <strong>${does ? `The import ${does}.` : "There is nothing to copy."}</strong>
          ${unticked > 0 && html`<span class="warn"> You give up ${count(unticked, "unticked picture")}.</span>`}` : html`
          ${(progress || sending > 0) && html`<${Progress} ...${progress ?? { doing: "updating the plan" }} />`}`}
      </div>
      <${Button} class="primary" disabled=${!isReady} onClick=${() => change("confirm", { version: plan.version })}>
        ${does === "" ? "Get the verdict" : "Import"}
      <//>
    </footer>`;
}

function Choosing({ now, sending }) {
  const [tab] = place().name.split("-");
  const counts = { ...now.counts, left: sum(now.left) };
  const tabs = Object.keys(TABS).filter((name) => counts[name] || ["new", "left", tab].includes(name));
  return html`
    ${now.report && html`<${Report} ...${now.report} />`}
    ${!now.is_listed ? !now.problem && html`
      <${Empty} icon="find" title="dedupd is comparing the sources with your library">
        Nothing is copied until you have seen the plan.
      <//>` : html`
      <nav class="switch lists" aria-label="Lists">
        ${tabs.map((name) => html`
          <a href=${addressOf({ name })} aria-current=${name === tab ? "page" : null}>
            <span>${TABS[name]} <span class="count">${number(counts[name])}</span></span>
          </a>`)}
      </nav>
      ${ABOUT[tab] && html`<p class="muted">${ABOUT[tab]}</p>`}
      ${tab === "left" ? html`<${LeftOut} now=${now} />` : html`<${List} />`}
      <${Private} now=${now} />
      <div class="muted">${now.notes.map((note) => html`<p>${plain(note)}</p>`)}</div>`}
    <${Bar} now=${now} sending=${sending} />`;
}

const Working = ({ now }) => html`
  <section class="panel report">
    <${Progress} ...${now.progress ?? { doing: "finishing" }}>
      ${now.stage === "copying" && html`<${Button} disabled=${now.is_stopping} onClick=${() => change("stop")}>Stop<//>`}
    <//>
    <p class="muted">This goes on if you close the page. Keep the command running, and the sources plugged in.</p>
  </section>`;

function toneOf(line) {
  if (line.startsWith("It is safe to wipe")) return "alert good";
  return line.startsWith("Do not wipe") ? "alert bad" : "muted";
}

const Over = ({ now }) => html`
  <${Report} ...${now.report} />
  ${now.progress && !now.verdict && html`
    <section class="panel"><${Progress} ...${now.progress} doing="finding out what is safe to wipe" /></section>`}
  ${now.verdict?.lines.map((line) => html`<p class="verdict ${toneOf(line)}">${plain(line)}</p>`)}
  ${now.verdict && html`
    <div class="actions">
      <${Button} class="primary" onClick=${close}>Finish<//>
      ${sum(now.left) > 0 && html`<${Button} onClick=${() => change("back")}>Plan for what is left<//>`}
      <${Button} onClick=${() => change("again")}>Check again<//>
    </div>
    ${sum(now.left) > 0 && html`
      <h2 class="lists">Not found in the library</h2>
      <${LeftOut} now=${now} />
      <${Private} now=${now} />`}`}`;

function UndoDialog({ version, totals, staying }) {
  const dismiss = () => update({ undo: null });
  const agree = () => {
    change("undo", { version });
    dismiss();
  };
  return html`
    <${Dialog} kind="plan" title="Undo the import?" onClose=${dismiss}>
      <h2>Undo the import?</h2>
      <div class="body">
        <p>That ${inWords(totals, WILL) || "changes nothing"}. A file is removed only while its source still has it.</p>
        ${Failures(staying, "will stay.")}
      </div>
      <footer class="actions">
        <${Button} autofocus onClick=${dismiss}>Cancel<//>
        <${Button} class="primary" onClick=${agree}>Undo<//>
      </footer>
    <//>`;
}

const STAGES = { choosing: Choosing, copying: Working, undoing: Working, over: Over };

function Page({ now, error, refusal, dismissed, sending, viewing, undo, closed }) {
  if (closed) return html`<main><${Empty} icon="done" title="The command has ended">You can close this tab.<//></main>`;
  const warning = refusal || now?.notice;
  const notice = !error && warning && warning !== dismissed && { text: sentence(warning), failed: true };
  return html`
    <main class="import">
      <div class="heading">
        <h1>Import</h1>
        <${Notice} notice=${notice} error=${error} hasData=${Boolean(now)} onClose=${() => update({ dismissed: warning })} />
        <div class="usual" hidden=${Boolean(notice || error)}>
          ${now?.can_undo && html`<${Button} class="quiet" icon="undo" onClick=${askAboutUndo}>Undo the import<//>`}
        </div>
      </div>
      ${now && html`
        <p class="muted">
          From ${breakable(plain(now.sources.join(", ")))} to ${breakable(plain(now.to))}.
          ${now.rest && ` Other files go to ${plain(now.rest)}.`}
        </p>`}
      ${now?.problem && html`
        <p class="alert bad problem" role="alert">
          <span>${sentence(now.problem)}</span><${Button} onClick=${() => change("again")}>Try again<//>
        </p>`}
      ${now && html`<${STAGES[now.stage]} now=${now} sending=${sending} />`}
    </main>
    ${viewing && html`<${Enlarged} key="enlarged" item=${viewing} />`}
    ${undo && html`<${UndoDialog} key="undo" ...${undo} />`}`;
}

takeTicket();
start(() => render(html`<${Page} ...${state} />`, document.querySelector("#app")));
