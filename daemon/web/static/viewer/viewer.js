// The full-screen viewer. It shows one item of the list that is open, and so follows the disk as that does.

import { html, useEffect, useState } from "../vendor/htm-preact.js";
import { Notice } from "../notice.js";
import { Button, Dialog, IconButton, Select } from "../parts.js";
import { Thumb, canShow, keyOf } from "../pictures.js";
import { get } from "../server.js";
import { go, state, turnPage } from "../store.js";
import { isVideo, pathOf, plain } from "../words.js";
import { Details } from "./details.js";
import { Stills } from "./stills.js";
import { Videos } from "./videos.js";
import { useZoom } from "./zoom.js";

const MODES = { one: ["One", "O"], both: ["Side by side", "S"], difference: ["Difference", "D"] };
const ZOOM_STEP = 1.5;

export const view = (item, file) => go({ viewing: { item: item.id, front: keyOf(file) } });
const close = () => state.viewing && history.back();

function usePair(left, right) {
  const address = right && `page/pairs/${left.id}/${right.id}?v=${left.state}${left.version}${right.state}${right.version}`;
  const [pairs, setPairs] = useState({});
  useEffect(() => {
    const note = (found) => setPairs((known) => ({ ...known, [address]: found }));
    if (address) get(address).then(note, (error) => note({ error: error.message }));
  }, [address]);
  return pairs[address];
}

// `files` are all of one item's. `keeper` stands on the left, and is what the others are compared with.
function Viewer({ files, keeper, note, actionsFor, step, canStep }) {
  const named = (key) => files.find((file) => keyOf(file) === key);
  const { viewing } = state;
  const left = named(viewing.left) ?? keeper;
  const other = files.find((file) => file !== left);
  const front = named(viewing.front) ?? other ?? left;
  const right = front !== left ? front : ([named(viewing.right)].find((file) => file !== left) ?? other);
  const change = (changes) => go({ viewing: { ...viewing, right: right && keyOf(right), ...changes } }, true);
  const show = (file) => change({ front: keyOf(file) });

  const hasVideo = [left, right].some((file) => file && isVideo(file));
  const [wanted, setMode] = useState(hasVideo ? "both" : "one");
  const [details, setDetails] = useState(() => matchMedia("(min-width: 60rem)").matches);
  const modes = Object.keys(MODES).filter((each) => each !== "difference" || (!hasVideo && files.every(canShow)));
  const mode = right && modes.includes(wanted) ? wanted : "one";
  const pair = usePair(left, right);

  const beside = (by) => files.length > 2 && files[files.indexOf(front) + by];
  const move = (by) => (beside(by) ? show(beside(by)) : canStep(by) && step(by));
  const zoom = useZoom(Math.max(left.width, left.height, front.width, front.height) || 0, move);
  useEffect(zoom.reset, [viewing.item]);
  const arrow = (by, icon, label, key) => html`
    <${IconButton} class="arrow ${icon}" icon=${icon} label=${label} shortcut=${key} data-repeats
      aria-disabled=${String(!beside(by) && !canStep(by))} onClick=${() => move(by)} />`;

  return html`
    <${Dialog} kind="viewer" title="Viewer" onClose=${close}>
      <header>
        <${IconButton} icon="close" label="Close" onClick=${close} />
        ${right && html`
          <div class="switch">
            ${modes.map((name) => html`
              <${Button} shortcut=${MODES[name][1]} aria-pressed=${String(name === mode)}
                onClick=${() => setMode(name)}>${MODES[name][0]}<//>`)}
          </div>`}
        <div class="tools">
          ${!hasVideo && html`
            <${IconButton} class="wide-only" icon="minus" label="Zoom out" shortcut="-" data-repeats
              onClick=${() => zoom.zoomBy(1 / ZOOM_STEP)} />
            <${Button} class="wide-only" shortcut="Z" data-repeats
              onClick=${() => zoom.toggle(pair?.region ?? undefined)}>${zoom.view.scale > 1 ? "Fit" : "Zoom"}<//>
            <${IconButton} class="wide-only" icon="plus" label="Zoom in" shortcut="+ =" data-repeats
              onClick=${() => zoom.zoomBy(ZOOM_STEP)} />`}
          <${IconButton} icon="details" label="Details" shortcut="I" aria-pressed=${String(details)}
            onClick=${() => setDetails(!details)} />
        </div>
      </header>
      <div class="middle" tabindex="-1" autofocus>
        <${hasVideo ? Videos : Stills} ...${{ left, right, front, mode, pair, zoom }} />
        ${arrow(-1, "previous", "Previous picture", "ArrowLeft")}${arrow(1, "next", "Next picture", "ArrowRight")}
      </div>
      ${details && html`
        <${Details} left=${left} right=${right} pair=${pair}>
          ${note}
          ${files.length > 2 && html`
            <${Select} label="Compare with" value=${keyOf(left)} options=${files.map((file) => [keyOf(file), pathOf(file)])}
              onChange=${(key) => change({ left: key })} />`}
        <//>`}
      <footer>
        ${right && html`
          <div class="filmstrip">
            ${files.map((file) => html`
              <button type="button" key=${keyOf(file)} class=${file.tone} aria-label="Show ${plain(file.name)}" data-repeats
                aria-current=${String(file === front)} onClick=${() => show(file)}><${Thumb} file=${file} /></button>`)}
          </div>`}
        <div class="actions">
          ${right && mode === "one" && html`
            <${Button} icon="flip" shortcut="F" data-repeats onClick=${() => show(front === left ? right : left)}>Flip<//>`}
          ${actionsFor?.(front)}
        </div>
      </footer>
      <${Notice} />
    <//>`;
}

// `describe` gives the viewer's `files`, `keeper`, `note` and `actionsFor` for one of the `items`.
export function ListViewer({ items, describe }) {
  const { viewing, data } = state;
  const [lastAt, setLastAt] = useState(0);
  const found = viewing ? items.findIndex((item) => item.id === viewing.item) : -1;
  // When an item has been dealt with, the next one takes its place.
  const at = found >= 0 ? found : Math.min(lastAt, items.length - 1);
  const open = (item) => item && go({ viewing: { item: item.id } }, true);
  useEffect(() => {
    if (found >= 0) setLastAt(found);
    // Not at once: a redraw from within an effect would run that effect again.
    else if (viewing) queueMicrotask(() => (at >= 0 ? open(items[at]) : close()));
  }, [Boolean(viewing), found, at]);
  if (!viewing || at < 0) return null;
  async function step(by) {
    if (items[at + by]) return open(items[at + by]);
    await turnPage(by, true);
    open(state.data.items.at(by > 0 ? 0 : -1));
  }
  const canStep = (by) => Boolean(items[at + by] || (by > 0 ? data.beyond : data.before));
  return html`<${Viewer} ...${describe(items[at])} step=${step} canStep=${canStep} />`;
}
