import { ask, button, change, confirmed, count, el, pager, plain, sentence, size, when } from "./dom.js";
import { badge, card, nameOf } from "./cards.js";
import { compareButton } from "./compare.js";

const restore = (items) => change("page/restore", { ids: items.map((item) => item.id) }, "restored");

async function purge(items) {
  const unique = items.filter((item) => item.chosen).length;
  const warning = unique ? ` ${count(unique, "picture")} that you chose differ from what stays.` : "";
  const explanation = `Each is deleted only after its keeper is verified again.${warning} This cannot be undone.`;
  if (await confirmed(`Delete ${count(items.length, "file")} for good?`, explanation, "Delete")) {
    change("page/purge", { ids: items.map((item) => item.id) }, "deleted");
  }
}

function entry(item, box) {
  const along = item.companions.map((path) => nameOf({ path })).join(", ");
  const why = el(
    "label.why",
    {},
    box,
    el("span", {}, badge(item.kind), item.chosen && badge("your choice"), " ", sentence(item.reason)),
  );
  const since = `Held since ${when(item.time)}${along ? `, with ${plain(along)}` : ""}`;
  const actions = el(
    "div.actions",
    {},
    compareButton(item.file, item.keeper, ["Held", "Keeper"]),
    button("Restore", () => restore([item])),
    button("Purge", () => purge([item]), "danger"),
  );
  const pair = el("div.pair", {}, card(item.file, badge("held")), card(item.keeper, badge("keeper")));
  return el("article.panel", {}, why, pair, el("footer", {}, el("span.muted", {}, since), actions));
}

export async function quarantine(page) {
  const found = await ask(`page/quarantine?page=${page}`);
  const title = el("h1", {}, "Quarantine");
  if (!found.total) return { nodes: [title, el("p.empty", {}, "Nothing is held.")] };

  const boxes = found.items.map((item) =>
    el("input", { type: "checkbox", onchange: update, "aria-label": `Select ${nameOf(item.file)}` }),
  );
  const chosen = () => found.items.filter((_, number) => boxes[number].checked);
  const all = el("input", { type: "checkbox" });
  all.onchange = () => {
    for (const box of boxes) box.checked = all.checked;
    update();
  };
  const bulk = [button("Restore selected", () => restore(chosen())), button("Purge selected", () => purge(chosen()), "danger")];

  function update() {
    const selected = chosen().length;
    for (const control of bulk) control.disabled = !selected;
    all.checked = selected === boxes.length;
    all.indeterminate = selected > 0 && !all.checked;
  }

  update();
  const nodes = [
    title,
    el("p.muted", {}, `${count(found.total, "picture")}, ${size(found.bytes)}, newest first. Nothing here is deleted unless you purge it or set a retention period.`),
    el("div.toolbar", {}, el("label", {}, all, "All on this page"), el("div.actions", {}, bulk)),
    ...found.items.map((item, number) => entry(item, boxes[number])),
    pager("quarantine", found),
  ];
  return { nodes };
}
