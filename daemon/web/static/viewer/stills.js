// One or two pictures, or the map of their difference, in panes that zoom together.

import { html, useState } from "../vendor/htm-preact.js";
import { Region, TILE_SIDE, addressOf, canShow, keyOf, shapeOf } from "../pictures.js";
import { facts, pathOf, plain } from "../words.js";

const FITTED_SIDE = 2000;
const FULL_SIZE = 0;
const LEGEND = "Black means equal. Red, and then yellow, mean more different. Faint speckle is only compression.";

export const Role = ({ file }) => file.role && html`<span class="role ${file.tone ?? ""}">${file.role}</span>`;

// Always two lines, or the picture would jump at a flip.
export const Label = ({ file }) => html`
  <figcaption title=${pathOf(file)}>
    <div><${Role} file=${file} /> <strong>${plain(file.name)}</strong></div>
    <div class="muted">${[plain(file.folder.label), facts(file)].filter(Boolean).join(" · ")}</div>
  </figcaption>`;

// Its `addresses` lie on top of each other, the sharpest last, so that something shows at once.
function Layer({ file, addresses, region, hidden }) {
  const [failed, setFailed] = useState("");
  const isShown = canShow(file) && !addresses.includes(failed);
  return html`
    <div class="layer" hidden=${hidden}>
      ${isShown ? html`
        <span class="frame" style=${shapeOf(file)}>
          ${addresses.map((address) => html`
            <img key=${address} src=${address} alt="" draggable=${false} onError=${() => setFailed(address)} />`)}
          <${Region} region=${region} />
        </span>` : html`<p class="muted">This file cannot be shown.</p>`}
    </div>`;
}

export function Stills({ left, right, front, mode, pair, zoom }) {
  const { scale, x, y } = zoom.view;
  const sides = scale > 1 ? [FITTED_SIDE, FULL_SIZE] : [FITTED_SIDE];
  const ofPair = (view) => (side) =>
    `page/pairs/${left.id}/${right.id}/${view}?side=${side}&v=${left.version}${right.version}`;
  const layerOf = (file) =>
    file === right && pair?.orientation
      ? { file: { ...file, width: left.width, height: left.height }, addresses: sides.map(ofPair("aligned")) }
      : { file, addresses: [TILE_SIDE, ...sides].map((side) => addressOf(file, side)) };
  const style = { transform: `translate(${100 * x}%, ${100 * y}%) scale(${scale})` };
  const pane = (layers, caption) => html`
    <figure>
      <div class="pane ${scale > 1 ? "zoomed" : ""}" ...${zoom.paneEvents}>
        <div class="moving" style=${style}>
          ${layers.map((layer) => html`<${Layer} key=${keyOf(layer.file)} region=${pair?.region} ...${layer} />`)}
        </div>
      </div>
      ${caption}
    </figure>`;
  const both = [left, right].filter(Boolean);
  const panes = {
    // Both are loaded, so that a flip has no gap.
    one: () => pane(both.map((file) => ({ ...layerOf(file), hidden: file !== front })), html`<${Label} file=${front} />`),
    both: () => both.map((file) => pane([layerOf(file)], html`<${Label} file=${file} />`)),
    difference: () =>
      pane([{ file: left, addresses: sides.map(ofPair("difference")) }], html`<figcaption>${LEGEND}</figcaption>`),
  };
  return html`<div class="stage" ref=${zoom.stage}>${panes[mode]()}</div>`;
}
