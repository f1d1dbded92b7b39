// The pictures of the plan, and those that it leaves out.

import { html } from "../vendor/htm-preact.js";
import { Icon } from "../icons.js";
import { Badge, Button, Check, Dialog, Empty, breakable } from "../parts.js";
import { Caption, Thumb, TILE_SIDE } from "../pictures.js";
import { count, number, plain, sentence, size } from "../words.js";
import { addressOf, change, place, state, update } from "./state.js";

const LARGE_SIDE = 2000;
const ACTIONS = { add: "Add", move: "Move to the quarantine", restore: "Restore" };

// The tick shows at once. The server's answer, which is the truth, follows.
function tick(shown, id, ticked) {
  shown.ticked = "count" in shown ? ticked * shown.count : ticked;
  change("ticks", { id, as_shown: shown.as_shown, ticked });
}

const Picture = ({ file, ...rest }) => (file.state === "unpacking"
  ? html`<span class="thumb absent"><${Icon} name="picture" /><span>Reading the archive…</span></span>`
  : html`<${Thumb} file=${file} ...${rest} />`);

const Opener = ({ item, file, children }) => html`
  <div class="picture">
    <button type="button" class="open" aria-label="View ${plain(file.name)}" onClick=${() => update({ viewing: item })}>
      <${Picture} file=${file} side=${TILE_SIDE} whole=${Boolean(item.ours)} />
    </button>
    ${children}
  </div>`;

const Notes = ({ item }) => html`
  ${item.notes.map((note) => html`<span>${sentence(note)}</span>`)}
  ${item.repeats > 0 && html`
    <span class="muted">The sources have ${count(item.repeats, "more copy", "more copies")} of it${
      item.lesser_repeats > 0 && ", but this is the best file"}.</span>`}
  ${!item.ticked && item.warnings.map((note) => html`<span class="warn">${sentence(note)}</span>`)}`;

const Tick = ({ item, ...rest }) => html`
  <${Check} label="Import ${plain(item.file.name)}" checked=${item.ticked}
    onChange=${(ticked) => tick(item, item.file.id, ticked)} ...${rest} />`;

const NotImported = () => html`<span class="badges"><${Badge} tone="warn">Not imported<//></span>`;

// An unticked one keeps its lines, so that no other tick moves.
const Tile = ({ item, tickable, inFolder }) => html`
  <li class="tile ${item.ticked ? "" : "unticked"}" data-item>
    <${Opener} item=${item} file=${item.file}>
      ${tickable && html`<${Tick} item=${item} class="corner" />${!item.ticked && html`<${NotImported} />`}`}
    <//>
    <${Caption} file=${inFolder ? { ...item.file, folder: {} } : item.file}>
      ${item.target && html`<span class="muted target">To ${breakable(plain(item.target))}</span>`}
      <${Notes} item=${item} />
    <//>
  </li>`;

function fateOfOurs(item) {
  if (item.replaces) return "Goes to the quarantine";
  return item.ours_goes ? "Replaced by another file" : "Yours, gains from it";
}

const roles = (item) => [
  [item.file, item.replaces ? "Takes its place" : "On the source", item.replaces ? "keeper" : ""],
  [item.ours, fateOfOurs(item), item.ours_goes ? "going" : "keeper"],
];

const Pair = ({ item }) => html`
  <li class="group panel ${item.ticked ? "" : "unticked"}" data-item>
    <header>
      <${Tick} item=${item}><strong>${item.replaces ? "Replace my file" : "Add what my file lacks"}</strong><//>
    </header>
    <div class="members">
      ${roles(item).map(([file, words, kind]) => html`
        <div class="tile ${item.ticked ? kind : ""}">
          <${Opener} item=${item} file=${file}>
            ${item.ticked ? html`<span class="badges"><${Badge}>${words}<//></span>` : file === item.file && html`<${NotImported} />`}
          <//>
          <${Caption} file=${file} />
        </div>`)}
    </div>
    <p class="caption">
      ${item.target && html`<span class="muted target">To ${breakable(plain(item.target))}</span>`}
      <${Notes} item=${item} />
    </p>
  </li>`;

const FolderTick = ({ folder, children, ...rest }) => html`
  <${Check} label="Import the new pictures of ${plain(folder.label)}" checked=${folder.ticked === folder.count}
    indeterminate=${folder.ticked > 0 && folder.ticked < folder.count}
    onChange=${(ticked) => tick(folder, folder.id, ticked)} ...${rest}>${children}<//>`;

const Amount = ({ ticked, count: all, hidden, best_files: best, bytes }) => html`
  <span class="muted">${count(all, "new picture")} · ${size(bytes)}</span>
  <span class=${ticked < all ? "warn" : "muted"}>${ticked < all ? number(ticked) : "All"} ticked</span>
  ${best > 0 && html`<span class="warn">Has the best file of ${count(best, "picture")} that other folders have too</span>`}
  ${hidden > 0 && html`<span class="warn">Also imports ${count(hidden, "hidden private picture")}</span>`}`;

const Folder = ({ folder }) => html`
  <li class="tile ${folder.ticked ? "" : "unticked"}" data-item>
    <div class="picture">
      <a class="mosaic" href=${addressOf({ name: "new", folder: folder.id })} aria-label="Open ${plain(folder.label)}">
        ${folder.pictures.map((file) => html`
          <${Picture} key=${file.id} file=${file} side=${folder.pictures.length > 2 ? undefined : TILE_SIDE} />`)}
      </a>
      <${FolderTick} folder=${folder} class="corner" />
    </div>
    <div class="caption">
      <strong class="name"><${Icon} name="folder" />${breakable(plain(folder.label))}</strong>
      <${Amount} ...${folder} />
    </div>
  </li>`;

const Row = ({ item: { file, notes } }) => html`
  <li data-item>
    <div class="caption">
      <strong class="name">${breakable(plain(file.path))}</strong>
      <span class="muted">${notes.map(sentence).join(" ")}</span>
    </div>
  </li>`;

const Line = ({ line }) => html`
  <li data-item>
    <div class="caption">
      <span>${ACTIONS[line.action]} <strong class="name">${breakable(plain(line.path))}</strong></span>
      <span class="muted">
        ${[size(line.bytes), line.source && `from ${line.source}`, line.reason].filter(Boolean).map(plain).join(" · ")}
      </span>
    </div>
  </li>`;

function Pager({ page, pages }) {
  const go = (to) => () => location.assign(addressOf({ ...place(), page: to }));
  return pages > 1 && html`
    <nav class="pager" aria-label="Pages">
      <${Button} icon="previous" disabled=${page === 1} onClick=${go(page - 1)}>Previous<//>
      <span>Page ${number(page)} of ${number(pages)}</span>
      <${Button} disabled=${page === pages} onClick=${go(page + 1)}>Next<${Icon} name="next" /><//>
    </nav>`;
}

const Here = ({ here, above }) => here.count > 0 && html`
  ${above && html`
    <a class="up" href=${addressOf({ name: "new", folder: above.id })}><${Icon} name="previous" />${plain(above.label)}</a>`}
  <div class="here">
    <${FolderTick} folder=${here}><h2>${breakable(plain(here.label))}</h2><//>
    <div class="caption"><${Amount} ...${here} /></div>
  </div>`;

export function List() {
  const { list } = state;
  const at = place();
  if (list?.key !== addressOf(at)) return html`<p class="empty">Loading…</p>`;
  const { folders = [], items = [], lines = [] } = list;
  if (!(folders.length + items.length + lines.length)) return html`<${Empty} icon="picture" title="There is nothing here" />`;
  const tickable = !at.name.startsWith("left");
  const [pictures, others] = [items.filter((item) => item.file.state), items.filter((item) => !item.file.state)];
  return html`
    ${list.here && html`<${Here} ...${list} />`}
    ${at.name === "changes" ? html`
      <ul class="items groups">${items.map((item) => html`<${Pair} key=${item.file.id} item=${item} />`)}</ul>` : html`
      <ul class="items grid">
        ${folders.map((folder) => html`<${Folder} key=${folder.id} folder=${folder} />`)}
        ${pictures.map((item) => html`<${Tile} key=${item.file.id} item=${item} tickable=${tickable} inFolder=${list.here} />`)}
      </ul>`}
    ${others.length + lines.length > 0 && html`
      <ul class="rows panel">
        ${others.map((item) => html`<${Row} item=${item} />`)}${lines.map((line) => html`<${Line} line=${line} />`)}
      </ul>`}
    <${Pager} ...${list} />`;
}

export function Enlarged({ item }) {
  const close = () => update({ viewing: null });
  return html`
    <${Dialog} kind="enlarged" title=${plain(item.file.name)} onClose=${close}>
      <div class="sides">
        ${(item.ours ? roles(item) : [[item.file]]).map(([file, words]) => html`
          <div class="tile">
            <${Picture} file=${file} side=${LARGE_SIDE} whole />
            <${Caption} file=${file}>${words && html`<${Badge}>${words}<//>`}<//>
          </div>`)}
      </div>
      <footer class="actions"><${Button} autofocus onClick=${close}>Close<//></footer>
    <//>`;
}
