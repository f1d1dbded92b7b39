// Whatever changes files: ask for a plan, follow it while it is made or carried out, say how it went.

import { get, post, remove } from "./server.js";
import { afterChanges, complain, load, state, tell, update } from "./store.js";
import { count, size } from "./words.js";

const DONE = {
  move: (files) => `Moved ${files} to the quarantine.`,
  restore: (files) => `Restored ${files}.`,
  purge: (files) => `Deleted ${files}.`,
  heal: (files) => `Healed ${files}.`,
  add: (files) => `Added ${files}.`,
  remove: (files) => `Removed ${files}.`,
};
const CAN_BE_UNDONE = ["quarantine", "heal"];
let latest = 0;

export function amount({ files, related, bytes }) {
  const among = related && related < files ? `, including ${count(related, "related file")}` : "";
  return `${count(files, "file")} (${size(bytes)}${among})`;
}

export const summary = (totals) =>
  Object.entries(totals)
    .map(([action, total]) => DONE[action](amount(total)))
    .join(" ");

// `isAgreed` says of a plan that it holds nothing but what the user has just seen and accepted.
async function follow(first, isAgreed = () => false) {
  const turn = ++latest;
  try {
    let report = await first;
    while (turn === latest && ["planning", "working"].includes(report.stage)) {
      update({ action: report });
      report = await get(`page/actions/${report.id}`);
    }
    if (turn !== latest) return;
    if (report.stage === "over" || report.revision) await load();
    if (turn !== latest) return;
    if (report.stage === "over") conclude(report);
    else if (report.plan?.can_go_ahead && isAgreed(report.plan)) carryOut(report);
    else update({ action: report });
  } catch (error) {
    if (turn !== latest) return;
    update({ action: null });
    complain(error);
  }
}

// What went as planned takes a line. All else stays open until it has been read.
function conclude(report) {
  const { totals, failed, renamed } = report.result;
  if (report.problem || report.stopped || failed.count || renamed.length) return update({ action: report });
  update({ action: null });
  const undo = CAN_BE_UNDONE.includes(report.verb) && Object.keys(totals).length > 0 && proposeUndo;
  tell(summary(totals) || "Nothing was left to do.", { undo });
}

// `path` is under page/plans/, and begins with the verb.
export function propose(path, body, isAgreed) {
  if (state.action) return;
  const action = { verb: path.split("/")[0], stage: "planning", progress: { doing: "making the plan" } };
  update({ notice: null, action });
  follow(afterChanges().then(() => post(`page/plans/${path}`, body)), isAgreed);
}

export const proposeUndo = () => propose("undo");

function carryOut(action) {
  update({ action: { ...action, stage: "working", progress: { doing: "starting" } } });
  follow(post(`page/actions/${action.id}`, { revision: action.revision }));
}

export function goAhead(action) {
  update({ confirmed: state.confirmed + 1 });
  carryOut(action);
}

export const watch = (id) => follow(get(`page/actions/${id}`));
export const listMore = (most) => follow(get(`page/actions/${state.action.id}?most=${most}`));
export const stop = () => follow(remove(`page/actions/${state.action.id}`));

// Work that has begun goes on, and the page offers to show it again.
export function dismiss() {
  if (!state.action) return;
  const { id, stage } = state.action;
  latest++;
  if (id && ["planning", "shown"].includes(stage)) remove(`page/actions/${id}`).catch(() => {});
  update({ action: null });
  load();
}
