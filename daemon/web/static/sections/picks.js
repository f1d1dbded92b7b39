// The user's own keepers and ticks. The server keeps them, and says what a group is with them.

import { propose } from "../actions.js";
import { afterChanges, change, listName, state, update } from "../store.js";

// With a folder filter, only that folder's duplicates go.
export const onlyFrom = () => (listName() !== "similar" && state.filter.folder) || "";

export function proposeQuarantine(asked, isAgreed) {
  const usual = { folder: onlyFrom(), subfolders: state.filter.subfolders ?? true };
  propose(`quarantine/${listName()}`, { ...usual, ...asked }, isAgreed);
}

// The group as it is displayed once the picks that are on their way have arrived.
async function withPicks(group) {
  await afterChanges();
  return state.data?.items?.find((each) => each.id === group.id) ?? group;
}

// `made` is "keeper", "goes" or "stays".
export async function pick(group, file, made) {
  change(`page/${listName()}/picks`, { group: group.id, file: file.key, pick: made });
  const { id, as_shown: asShown } = await withPicks(group);
  if (state.selection.has(id)) update({ selection: new Map(state.selection).set(id, asShown) });
}

export const forgetPicks = () => change(`page/${listName()}/picks/forget`);

// In a burst with no tick, the button stands for all but the keeper.
export const takesAllOthers = (group) => listName() === "similar" && !group.going;

export async function clearGroup(group) {
  const now = await withPicks(group);
  proposeQuarantine({ selection: { ids: [now.as_shown] }, instead: takesAllOthers(now) ? "others" : null });
}

// It goes with no question, unless its plan has anything that the viewer does not show.
export function acceptCopy(group, file) {
  const isShown = (line) =>
    line.action === "move" && !line.waived.length && !line.only_copy &&
    (line.related || (line.picture.id === file.id && line.keeper === group.keeper));
  const isAsShown = ({ files, staying, totals }) =>
    !staying.count && totals.move?.files === 1 + file.related.length && files.every(isShown);
  proposeQuarantine({ selection: { ids: [group.as_shown] }, instead: file.id }, isAsShown);
}
