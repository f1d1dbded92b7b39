// The user's own keepers and ticks, laid over what the server suggests.

import { propose } from "../actions.js";
import { listName, pick, state } from "../store.js";

// With a folder filter, only that folder's duplicates go.
export const onlyFrom = () => (listName() !== "similar" && state.filter.folder) || "";

// Every way of clearing goes through here, so that none passes over the picks.
export function proposeQuarantine(asked, isAgreed) {
  const usual = { picks: { files: state.picks }, folder: onlyFrom(), subfolders: state.filter.subfolders ?? true };
  propose(`quarantine/${listName()}`, { ...usual, ...asked }, isAgreed);
}

function isOutside({ folder: { path } }) {
  if (state.filter.subfolders === false && onlyFrom()) return path !== onlyFrom();
  return !`${path}/`.startsWith(`${onlyFrom()}/`);
}

export function arranged(group) {
  const { picks } = state;
  const { files } = group;
  const isBurst = listName() === "similar";
  const suggested = files.find((file) => file.key === group.keeper);
  const picked = files.filter((file) => picks[file.key] === "keeper");
  const turnOf = (file) => Object.keys(picks).indexOf(file.key);
  const keeper = picked.sort((a, b) => turnOf(b) - turnOf(a))[0] ?? suggested;
  const isSuggested = keeper === suggested;
  const isWanted = (file) => (picks[file.id] ? picks[file.id] === "goes" : Boolean(file.goes));
  const better = isSuggested && keeper?.key === "new" && files.find((file) => file.key === keeper.id);
  const isDisplaced = (file) => file.replaced && better && !isOutside(better) && isWanted(better);
  const canGo = (file) => file !== keeper && file.key !== "new" && !file.kept && (!isOutside(file) || isDisplaced(file));
  const isTicked = (file) => Boolean(canGo(file)) && isWanted(file);
  const going = files.filter(isTicked).length + group.unseen_going;
  return {
    keeper,
    better,
    isSuggested,
    isOutside,
    canGo,
    isTicked,
    going,
    isAllProven: isSuggested && files.every((file) => isTicked(file) === Boolean(file.goes)),
    tick: (file, on) => pick({ [file.id]: on ? "goes" : "stays" }),
    makeKeeper(file) {
      // The two change places. Among duplicates, the old keeper is a copy from then on.
      const goes = isBurst ? isTicked(file) : isSuggested || Boolean(keeper.goes);
      const changes = Object.fromEntries(picked.map((each) => [each.id, null]));
      if (keeper.key !== "new") changes[keeper.id] = goes ? "goes" : "stays";
      pick(file.key === "new" ? changes : { ...changes, [file.id]: "keeper" });
    },
    // The frame that is suggested may change, so for similar pictures the one on show is named.
    toSend() {
      if (!isBurst) return { files: picks };
      return going ? { files: { ...picks, [keeper.id]: "keeper" } } : { files: { [keeper.id]: "keeper" }, others: true };
    },
  };
}
