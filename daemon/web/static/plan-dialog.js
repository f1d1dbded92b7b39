// The one dialog of an action: its plan with every file, then its progress, then what did not go as planned.

import { html, useLayoutEffect, useRef } from "./vendor/htm-preact.js";
import { amount, dismiss, goAhead, listMore, stop, summary } from "./actions.js";
import { Badge, Button, Dialog, Progress } from "./parts.js";
import { count, number, plain, sentence, size } from "./words.js";

const VERBS = {
  quarantine: {
    title: "Move to the quarantine?",
    go: "Quarantine",
    says: "Nothing is deleted, and Undo brings them back.",
  },
  restore: { title: "Put back?", go: "Restore", says: "What is restored is marked, and stays from then on." },
  purge: {
    title: "Delete for good?",
    go: "Delete",
    says: "Each keeper is verified again first. This cannot be undone, and nor can any batch before it.",
  },
  undo: { title: "Undo the last batch?", go: "Undo", says: "No marks are left, so you can try again." },
};
const ACTIONS = {
  move: ["Quarantine", "warn", "for"],
  purge: ["Delete", "bad", "for"],
  restore: ["Restore", "good", ""],
  add: ["Add", "good", "from"],
  remove: ["Remove", "warn", "made from"],
};

function FileLine({ file, labelled }) {
  const [label, tone, relation] = ACTIONS[file.action];
  const notes = [file.other && `${relation} ${file.other}`, file.reason].filter(Boolean).join(": ");
  return html`
    <li class=${file.companion ? "companion" : ""}>
      <div>
        ${labelled && !file.companion && html`<${Badge} tone=${tone}>${label}<//> `}
        ${file.companion && "with "}<strong>${plain(file.path)}</strong> <span class="muted">${size(file.bytes)}</span>
      </div>
      ${notes && !file.companion && html`<div class="muted">${plain(notes)}</div>`}
      ${file.only_copy && html`<div class="bad">No copy of it stays.</div>`}
      ${file.taken && html`<div class="warn">Its name is taken, so it will get another.</div>`}
    </li>`;
}

const More = ({ left, listed }) =>
  left > 0 && html`
    <li><${Button} class="quiet"
      onClick=${() => listMore(Math.max(100, listed) * 5)}>List more of the other ${number(left)}<//></li>`;

const Left = ({ heading, files: { count: total, listed } }) =>
  total > 0 && html`
  <h3>${heading}</h3>
  <ul class="files">
    ${listed.map((each) => html`
      <li><strong>${plain(each.path)}</strong><div class="muted">${sentence(each.why)}</div></li>`)}
    <${More} left=${total - listed.length} listed=${listed.length} />
  </ul>`;

function Plan({ verb, revision, plan }) {
  const totals = Object.entries(plan.totals);
  return html`
    ${revision > 0 && html`
      <p class="alert warn" role="alert">
        Nothing was done, because the files have changed since that plan was made. This is how it stands.</p>`}
    ${totals.map(([action, total]) => html`<p class="lead">${ACTIONS[action][0]} ${amount(total)}.</p>`)}
    ${plan.can_go_ahead && plan.staying.count > 0 && html`
      <p>${count(plan.staying.count, "other file stays", "other files stay")}; the end of the list says why.</p>`}
    ${plan.note && html`<p>${sentence(plan.note)}</p>`}
    ${plan.can_go_ahead && html`<p class="muted">${VERBS[verb].says}</p>`}
    ${plan.only_copies > 0 && html`
      <p class="alert bad">
        ${count(plan.only_copies, "file has", "files have")} no true copy in your library.
        ${verb === "purge" ? " What is deleted is then gone." : " This is your own choice."}
      </p>`}
    ${plan.folders.length > 0 && html`
      <h3>By folder</h3>
      <ul class="files">${plan.folders.map((line) => html`<li>${plain(line)}</li>`)}</ul>
      <h3>Each file</h3>`}
    ${plan.files.length > 0 && html`
      <ul class="files">
        ${plan.files.map((file) => html`<${FileLine} file=${file} labelled=${totals.length > 1} />`)}
        <${More} left=${plan.unlisted} listed=${plan.files.length} />
      </ul>`}
    <${Left} heading="${count(plan.staying.count, "file stays as it is", "files stay as they are")}"
      files=${plan.staying} />`;
}

const Result = ({ problem, result }) => html`
  ${problem && html`<p class="alert bad" role="alert">${sentence(problem)}</p>`}
  <p class="lead">${summary(result.totals) || "Nothing was changed."}</p>
  ${result.not_begun > 0 && html`<p>You stopped it with ${number(result.not_begun)} to go. Those are as they were.</p>`}
  ${result.renamed.length > 0 && html`
    <h3>Under a new name</h3>
    <ul class="files">
      ${result.renamed.map((each) => html`
        <li>${plain(each.path)} was taken, so the file is back beside it as <strong>${plain(each.name)}</strong></li>`)}
    </ul>`}
  <${Left} heading="${count(result.failed.count, "file was left as it is", "files were left as they are")}"
    files=${result.failed} />`;

function titleOf({ verb, stage, plan, stopped, problem }) {
  if (stage === "over") return problem ? "It did not work" : stopped ? "Stopped" : "Done";
  if (stage === "working") return "Working";
  return stage === "shown" && !plan.can_go_ahead ? `Nothing to ${verb}` : VERBS[verb].title;
}

// It is drawn anew for each stage and each plan, and for a moment takes no clicks; see style.css.
function Answers({ verb, stage, plan, stopped }) {
  const footer = useRef();
  useLayoutEffect(() => queueMicrotask(() => footer.current?.querySelector("[data-default]").focus()), []);
  const leave = (words, isDefault = true) => html`
    <${Button} data-default=${isDefault || null} onClick=${dismiss}>${words}<//>`;
  const isFinal = verb === "purge";
  const buttons = {
    planning: () => leave("Cancel"),
    shown: () =>
      !plan.can_go_ahead
        ? leave("Close")
        : html`
      ${leave("Cancel", isFinal)}
      <${Button} class="primary ${isFinal ? "danger" : ""}" data-default=${!isFinal || null}
        onClick=${goAhead}>${VERBS[verb].go}<//>`,
    working: () => html`${leave("Hide")}<${Button} disabled=${stopped}
      onClick=${stop}>${stopped ? "Stopping…" : "Stop"}<//>`,
    over: () => leave("Close"),
  };
  return html`<footer ref=${footer} class="actions">${buttons[stage]()}</footer>`;
}

export function PlanDialog({ action }) {
  const title = titleOf(action);
  const isBusy = ["planning", "working"].includes(action.stage);
  return html`
    <${Dialog} kind="plan" title=${title} onClose=${dismiss}>
      <h2>${title}</h2>
      <div class="body" tabindex="0" role="region" aria-label="Details">
        ${isBusy && html`<${Progress} ...${action.progress} />`}
        ${action.stage === "shown" && html`<${Plan} ...${action} />`}
        ${action.stage === "over" && html`<${Result} ...${action} />`}
      </div>
      <${Answers} key=${action.stage + action.revision} ...${action} />
    <//>`;
}
