// One or two files, or the map of their difference, in panes that zoom together.

import { html, useState } from "../vendor/htm-preact.js";
import { Region, canShow, keyOf, shapeOf, useFailure, whyNotShown } from "../pictures.js";
import { facts, pathOf, plain } from "../words.js";

const FITTED_SIDE = 2000;
const FULL_SIZE = 0;
const LEGEND = "Black is equal, and grey is as faint as compression. Red, and then yellow, differ more.";

export const sidesAt = (zoom) => (zoom.view.scale === 1 ? [FITTED_SIDE] : [FITTED_SIDE, FULL_SIZE]);
export const pairAddress = (left, right, view, side) =>
  `page/pairs/${left.id}/${right.id}/${view}?side=${side}&v=${left.version}${right.version}`;

export const Role = ({ file }) => file.role && html`<span class="role ${file.tone ?? ""}">${file.role}</span>`;

// Always two lines, or the picture would jump at a flip.
const Label = ({ file }) => html`
  <figcaption title=${pathOf(file)}>
    <div><${Role} file=${file} /> <strong>${plain(file.name)}</strong></div>
    <div class="muted">${[plain(file.folder.label), facts(file)].filter(Boolean).join(" · ")}</div>
  </figcaption>`;

// Its `addresses` lie on top of each other, the sharpest last, so that something shows at once.
// A new address for the same `subject` leaves the old picture there until it has loaded.
export function Picture({ file, addresses, region, subject = addresses[0] }) {
  const [hasFailed, fail] = useFailure(addresses[0]);
  if (!canShow(file) || hasFailed) return html`<p class="muted">${whyNotShown(file)}</p>`;
  return html`
    <span key=${subject} class="frame" style=${shapeOf(file)}>
      ${addresses.map((address) => html`<img src=${address} alt="" draggable=${false} onError=${fail} />`)}
      <${Region} region=${region} />
    </span>`;
}

const Pane = ({ zoom, children, view: { scale, x, y } = zoom.view }) => html`
  <div class="pane ${scale > 1 ? "zoomed" : ""}" ...${zoom.paneEvents}>
    <div class="moving" style=${{ transform: `translate(${100 * x}%, ${100 * y}%) scale(${scale})` }}>${children}</div>
  </div>`;

// Black says "equal", so there is no map and no legend until the one that was asked for is there.
function Difference({ left, right, pair, zoom, second, isDue }) {
  const addresses = sidesAt(zoom).map((side) => `${pairAddress(left, right, "difference", side)}&second=${second}`);
  const [loaded, setLoaded] = useState("");
  const [hasFailed, fail] = useFailure(addresses[0]);
  const isThere = loaded === addresses[0] && !isDue && !hasFailed;
  return html`
    <figure class="difference ${isThere ? "" : "waiting"}">
      <${Pane} zoom=${zoom}>
        <span class="frame" style=${shapeOf(left)}>
          ${!hasFailed && addresses.map((address) => html`
            <img key=${address} src=${address} alt="" draggable=${false} onLoad=${() => setLoaded(addresses[0])}
              onError=${fail} />`)}
          <${Region} region=${pair?.region} />
        </span>
      <//>
      ${!isThere && html`<p>${hasFailed ? "These two cannot be compared." : "Working out the difference…"}</p>`}
      <figcaption>
        <div><strong>${plain(right.name)}</strong> against <strong>${plain(left.name)}</strong></div>
        <span class="legend muted">${LEGEND}</span>
      </figcaption>
    </figure>`;
}

// Both files stay loaded in every mode, so that a flip has no gap and a video keeps its place.
export function Panes({ left, right, front, mode, pair, zoom, draw, second = 0, isDue }) {
  const isHidden = (file) => mode === "difference" || (mode === "one" && file !== front);
  return html`
    <div class="stage" ref=${zoom.stage}>
      ${[left, right].filter(Boolean).map((file) => html`
        <figure key=${keyOf(file)} hidden=${isHidden(file)} class=${mode === "both" && file === front ? "front" : ""}>
          <${Pane} zoom=${zoom}>${draw(file)}<//>
          <${Label} file=${file} />
        </figure>`)}
      ${mode === "difference" && html`<${Difference} key="difference" ...${{ left, right, pair, zoom, second, isDue }} />`}
    </div>`;
}
