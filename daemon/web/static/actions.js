// Whatever changes files: ask for a plan, follow it while it is made or carried out, say how it went.

import { get, post, remove } from "./server.js";
import { go, load, state, tell, update } from "./store.js";
import { count, size } from "./words.js";

const DONE = { move: "Quarantined", restore: "Restored", purge: "Deleted", add: "Added", remove: "Removed" };
let afterwards = () => {};
let latest = 0;

export function amount({ files, companions, bytes }) {
  const beside = companions && companions < files ? ` (${count(companions, "companion")} among them)` : "";
  return `${count(files, "file")}${beside}, ${size(bytes)}`;
}

export const summary = (totals) =>
  Object.entries(totals)
    .map(([action, total]) => `${DONE[action]} ${amount(total)}.`)
    .join(" ");

async function follow(first) {
  const turn = ++latest;
  try {
    let report = await first;
    while (turn === latest && ["planning", "working"].includes(report.stage)) {
      update({ action: report });
      report = await get(`page/actions/${report.id}`);
    }
    if (turn !== latest) return;
    if (report.stage === "over" || report.revision) await load();
    if (report.stage === "over") conclude(report);
    else update({ action: report });
  } catch (error) {
    if (turn !== latest) return;
    update({ action: null });
    tell(error.message, { failed: true });
  }
}

// What went as planned takes a line. All else stays open until it has been read.
function conclude(report) {
  const { totals, failed, renamed } = report.result;
  // What reached past this page has made its ends meaningless.
  const wasWide = state.selection.all || report.verb === "undo";
  if (wasWide && state.data?.items?.length === 0) go({ window: { sort: state.window.sort } }, true);
  if (Object.keys(totals).length) afterwards();
  if (report.problem || report.stopped || failed.count || renamed.length) return update({ action: report });
  update({ action: null });
  tell(summary(totals) || "Nothing was left to do.", { undo: report.verb === "quarantine" && proposeUndo });
}

// `path` is under page/plans/, and begins with the verb.
export function propose(path, body, whenDone = () => {}) {
  if (state.action) return;
  afterwards = whenDone;
  update({
    notice: null,
    action: { verb: path.split("/")[0], stage: "planning", progress: { doing: "making the plan" } },
  });
  follow(post(`page/plans/${path}`, body));
}

export const proposeUndo = () => propose("undo");

export function goAhead() {
  const { id, revision } = state.action;
  update({ action: { ...state.action, stage: "working", progress: { doing: "starting" } } });
  follow(post(`page/actions/${id}`, { revision }));
}

export function watch(id) {
  afterwards = () => {};
  follow(get(`page/actions/${id}`));
}

export const listMore = (most) => follow(get(`page/actions/${state.action.id}?most=${most}`));
export const stop = () => follow(remove(`page/actions/${state.action.id}`));

// Work that has begun goes on, and the page offers to show it again.
export function dismiss() {
  const { id, stage } = state.action;
  latest++;
  if (id && ["planning", "shown"].includes(stage)) remove(`page/actions/${id}`).catch(() => {});
  update({ action: null });
  load();
}
