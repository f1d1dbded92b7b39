// The user's own keepers and ticks, laid over what the server suggests.

import { propose } from "../actions.js";
import { setPicks, state } from "../store.js";

// With a folder filter, only that folder's duplicates go.
export const onlyFrom = (name) => (name === "duplicates" && state.filter.folder) || "";

// Every way of clearing goes through here, so that none passes over the picks.
export const proposeQuarantine = (name, asked, whenDone) =>
  propose(`quarantine/${name}`, { picks: state.picks[name], folder: onlyFrom(name), tree: true, ...asked }, whenDone);

export function arranged(name, group) {
  const picks = state.picks[name];
  const { files } = group;
  const suggested = files.find((file) => file.key === group.keeper);
  const keeper = picks.keepers.map((id) => files.find((file) => file.key === id)).find(Boolean) ?? suggested;
  const isSuggested = keeper === suggested;
  const isOutside = (file) => !file.path.startsWith(`${onlyFrom(name)}/`);
  const isWanted = (file) => !picks.keepers.includes(file.id) && (picks.ticks[file.id] ?? Boolean(file.goes));
  const better = isSuggested && keeper?.key === "new" && files.find((file) => file.key === keeper.id);
  const isDisplaced = (file) => file.replaced && better && !isOutside(better) && isWanted(better);
  const canGo = (file) => file !== keeper && file.key !== "new" && !file.kept && (!isOutside(file) || isDisplaced(file));
  const isTicked = (file) => Boolean(canGo(file)) && isWanted(file);
  const without = (ids) => picks.keepers.filter((id) => !ids.includes(id));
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
    tick: (file, on) => setPicks(name, { keepers: without([file.id]), ticks: { ...picks.ticks, [file.id]: on } }),
    makeKeeper(file) {
      const { [file.key]: _, [keeper.key]: __, ...ticks } = picks.ticks;
      // The two change places. Among duplicates, the old keeper is a copy from then on.
      const swapped = name === "similar" ? isTicked(file) : isSuggested || Boolean(keeper.goes);
      const others = without(files.map((each) => each.key));
      setPicks(name, {
        keepers: file.key === "new" ? others : [file.id, ...others],
        ticks: keeper.key === "new" ? ticks : { ...ticks, [keeper.id]: swapped },
      });
    },
    // The frame that is suggested may change, so for similar pictures the one on show is named.
    toSend() {
      if (name !== "similar") return picks;
      return going ? { ...picks, keepers: [keeper.id] } : { keepers: [keeper.id], others: true };
    },
  };
}
