import { ask, button, change, confirmed, count, el, notify, pager, sentence } from "./dom.js";
import { badge, card, nameOf } from "./cards.js";
import { compareButton } from "./compare.js";

const INTRODUCTIONS = {
  duplicates: "Copies that are already in the library. Those that add nothing are ticked.",
  similar: "Bursts, edits and look-alikes. They differ, so dedupd never moves them by itself.",
};

function member(file, box, isFirst) {
  const tick = el("label.tick", {}, box, "Quarantine");
  if (isFirst) return card(file, badge("suggested keeper", "keeper"), null, el("div.actions", {}, tick));
  const stays = file.why_not && file.why_not !== file.reason && ` Not ticked: ${file.why_not}`;
  const why = el("span", {}, sentence(file.reason), stays && sentence(stays));
  const compare = compareButton(file, file.other, ["This file", "Its match"], file.region);
  return card(file, badge(file.kind), file.region, why, el("div.actions", {}, tick, compare));
}

function group({ files, more }) {
  const boxes = files.map((file) =>
    el("input", { type: "checkbox", checked: !!file.moves, onchange: update, "aria-label": `Quarantine ${nameOf(file)}` }),
  );
  const ticked = () => files.filter((_, number) => boxes[number].checked);
  const hint = el("span.muted");
  const move = button("Quarantine ticked", send, "primary");
  const keepAll = () => change("page/groups/keep", { ids: files.map((file) => file.id) }, "will be kept");

  function update() {
    const everything = ticked().length === files.length;
    move.disabled = everything || !ticked().length;
    const rest = more ? `${count(more, "more file")} will show once these are dealt with.` : "";
    hint.textContent = everything ? "One file has to stay." : rest;
  }

  async function send() {
    const going = ticked();
    const keeper = files.find((file) => !going.includes(file));
    const unique = going.filter((file) => !file.moves || keeper !== files[0]).length;
    const explanation = "They may hold something that the rest do not. They stay in quarantine as your choice, until you restore or purge them.";
    if (unique && !(await confirmed(`Quarantine ${count(going.length, "file")}?`, explanation, "Quarantine"))) return;
    change("page/groups/quarantine", { ids: going.map((file) => file.id), keeper: keeper.id }, "quarantined");
  }

  update();
  const actions = el("div.actions", {}, button(files.length === 2 ? "Keep both" : "Keep all", keepAll), move);
  const members = files.map((file, number) => member(file, boxes[number], number === 0));
  return el("article.panel", {}, el("div.members", {}, members), el("footer", {}, hint, actions));
}

function lookAgain() {
  ask("page/groups/refresh", {}).then(
    () => dispatchEvent(new Event("changed")),
    (error) => notify(error.message, true),
  );
}

export async function groups(show, page) {
  const found = await ask(`page/groups?show=${show}&page=${page}`);
  const head = [el("h1", {}, show === "similar" ? "Similar pictures" : "Duplicates"), el("p.muted", {}, INTRODUCTIONS[show])];
  if (found.finding) {
    const { done, total } = found.finding;
    const bar = el("progress", { max: total || 1, value: done, "aria-label": "Comparing" });
    return { nodes: [...head, el("p.empty", {}, bar, `Comparing the library: ${count(done, "file")} done`)], again: 500 };
  }
  const summary = count(found.total, "group") + (found.stale ? "; the library has changed since." : "");
  const toolbar = el("div.toolbar", {}, el("span", {}, summary), button("Look again", lookAgain));
  const body = found.total ? found.items.map(group) : [el("p.empty", {}, "There is nothing to decide.")];
  return { nodes: [...head, toolbar, ...body, pager(show, found)] };
}
