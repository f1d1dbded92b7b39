// The one dialog of an action: its plan with every file, then its progress, then what did not go as planned.

import { html, useLayoutEffect, useRef } from "./vendor/htm-preact.js";
import { amount, dismiss, goAhead, listMore, stop, summary } from "./actions.js";
import { Badge, Button, Dialog, Progress, breakable } from "./parts.js";
import { Thumb, canShow } from "./pictures.js";
import { count, number, plain, sentence, size, undoable, when } from "./words.js";

const PICTURES_ON_TOP = 6;
const VERBS = {
  quarantine: {
    title: "Move to the quarantine?",
    go: "Move to the quarantine",
    nothing: "Nothing to move",
    failed: "Nothing was moved",
    says: "Nothing is deleted. You can undo this, or restore a file later.",
  },
  restore: {
    title: "Restore?",
    go: "Restore",
    nothing: "Nothing to restore",
    failed: "Nothing was restored",
    says: "A restored file goes back to its folder, and is always kept from then on.",
  },
  purge: {
    title: "Delete for good?",
    go: "Delete",
    nothing: "Nothing to delete",
    failed: "Nothing was deleted",
    says: "dedupd checks each keeper again first. You cannot undo this, or anything that you did before it.",
  },
  heal: {
    title: "Heal?",
    go: "Heal",
    nothing: "Nothing to heal",
    failed: "Nothing was healed",
    says: "The good copy takes the damaged file's place, and the damaged file goes to the quarantine.",
  },
  undo: {
    title: "Undo?",
    go: "Undo",
    nothing: "Nothing to undo",
    failed: "Nothing was undone",
    says: "Nothing that you did since then is undone.",
  },
};
const ACTIONS = {
  move: { label: "Move", tone: "warn", other: "Keeper:", to: " to the quarantine" },
  purge: { label: "Delete", tone: "bad", other: "Keeper:" },
  restore: { label: "Restore", tone: "good", other: "From" },
  heal: { label: "Heal", tone: "good", other: "Good copy:" },
  add: { label: "Add", tone: "good", other: "Copied from" },
  remove: { label: "Remove", tone: "warn", other: "It was made from" },
};

function onlyCopy({ is_frame: isFrame, related }) {
  if (isFrame) return "No copy of this picture stays. The keeper shows a different one.";
  return related ? "This is the only copy." : "No other file has all that this one has.";
}

function FileLine({ file, labelled }) {
  const { label, tone, other: usual } = ACTIONS[file.action];
  const other = file.is_guess ? "Probably the good copy:" : usual;
  return html`
    <li class=${file.related ? "related" : ""}>
      ${file.picture && html`<${Thumb} file=${file.picture} />`}
      <div>
        <div>
          ${labelled && !file.related && html`<${Badge} tone=${tone}>${label}<//> `}
          ${file.related && "with "}<strong>${breakable(plain(file.path))}</strong>${" "}
          <span class="muted">${size(file.bytes)}</span>
        </div>
        ${!file.related && html`
          <div class="muted">${file.other && `${other} ${plain(file.other)}. `}${file.notes.map(sentence).join(" ")}</div>`}
        ${file.only_copy && html`<div class="bad">${onlyCopy(file)}</div>`}
        ${file.doubt && html`<div class="bad">${file.doubt} It is deleted only if a file that stays still has it all.</div>`}
        ${file.is_guess && html`<div class="warn">It may be another picture that begins alike. Compare the two first.</div>`}
        ${file.likely && html`<div class="warn">It is likely a copy, but that is not proven.</div>`}
        ${file.waived.length > 0 && html`
          <div class="warn">It would normally stay, because:</div>
          <ul class="waived warn">${file.waived.map((words) => html`<li>${sentence(words)}</li>`)}</ul>`}
        ${file.taken && html`<div class="warn">Its name is taken, so it will get another.</div>`}
      </div>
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
      <li><div><strong>${plain(each.path)}</strong><div class="muted">${sentence(each.why)}</div></div></li>`)}
    <${More} left=${total - listed.length} listed=${listed.length} />
  </ul>`;

const madeBy = ({ command, time }) =>
  `That was done ${["review", "healing"].includes(command) ? "on this page" : `by dedupd ${command}`}, on ${when(time)}.`;

// They come first, since on a phone the list of files is out of sight while the button is not.
function Warnings({ verb, plan }) {
  const doubted = plan.files.filter((file) => file.doubt).length;
  return html`
    ${doubted > 0 && html`<p class="alert bad">Something is wrong with the keeper of ${count(doubted, "file")} below.</p>`}
    ${plan.only_copies > 0 && html`
      <p class="alert bad">
        ${count(plan.only_copies, "file here is not a duplicate", "files here are not duplicates")}.
        ${verb === "purge" ? " What you delete is then gone." : " If you delete them later, what only they have is gone."}
      </p>`}`;
}

function Plan({ verb, revision, plan }) {
  const totals = Object.entries(plan.totals);
  const pictures = plan.files.map((file) => file.picture).filter((file) => file && canShow(file));
  return html`
    ${revision > 0 && html`
      <p class="alert warn" role="alert">
        Nothing was done, because the files have changed since that plan was made. This is the new plan.</p>`}
    <${Warnings} verb=${verb} plan=${plan} />
    ${pictures.length > 0 && html`
      <div class="strip">${pictures.slice(0, PICTURES_ON_TOP).map((file) => html`<${Thumb} file=${file} />`)}</div>`}
    ${totals.map(([action, total]) => html`
      <p class="lead">${ACTIONS[action].label} ${amount(total)}${ACTIONS[action].to}.</p>`)}
    ${plan.can_go_ahead && plan.staying.count > 0 && html`
      <p>${count(plan.staying.count, "other file stays", "other files stay")}. The end of the list says why.</p>`}
    ${plan.batch && html`<p>${madeBy(plan.batch)}</p>`}
    ${plan.gone > 0 && html`
      <p>${count(plan.gone, "item has", "items have")} changed or gone since the page showed
        ${plan.gone > 1 ? " them" : " it"}, and will be left out.</p>`}
    ${plan.can_go_ahead && html`<p class="muted">${VERBS[verb].says}</p>`}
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

const Result = ({ verb, problem, result }) => html`
  ${problem && html`<p class="alert bad" role="alert">${sentence(problem)}</p>`}
  <p class="lead">${summary(result.totals) || `${VERBS[verb].failed}.`}</p>
  ${result.may_come_back && html`<p>The daemon puts a file back into its folder if it has no keeper any more.</p>`}
  ${result.not_begun > 0 && html`<p>You stopped it with ${number(result.not_begun)} to go. Those are as they were.</p>`}
  ${result.renamed.length > 0 && html`
    <h3>Under a new name</h3>
    <ul class="files">
      ${result.renamed.map((each) => html`
        <li><p>${plain(each.path)} was taken, so the file is back beside it as ${plain(each.name)}</p></li>`)}
    </ul>`}
  <${Left} heading="${count(result.failed.count, "file was", "files were")} ${verb === "purge" ? "not deleted" : "left out"}"
    files=${result.failed} />`;

function titleOfResult({ problem, stopped, result: { totals, failed } }) {
  if (problem || (failed.count && !Object.keys(totals).length)) return "It did not work";
  return stopped ? "Stopped" : failed.count ? "Partly done" : "Done";
}

function titleOf(action) {
  const { verb, stage, plan } = action;
  if (stage === "over") return titleOfResult(action);
  if (stage === "working") return "Working";
  if (stage !== "shown") return VERBS[verb].title;
  if (plan.batch) return `Undo ${undoable(plan.batch)}?`;
  return plan.can_go_ahead ? VERBS[verb].title : VERBS[verb].nothing;
}

// It is drawn anew for each stage and each plan, and for a moment takes no clicks; see style.css.
function Answers({ action }) {
  const { verb, stage, plan, stopped } = action;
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
        onClick=${() => goAhead(action)}>${VERBS[verb].go}<//>`,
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
      <${Answers} key=${action.stage + action.revision} action=${action} />
    <//>`;
}
