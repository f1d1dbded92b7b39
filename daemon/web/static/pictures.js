// Thumbnails, and the tiles and rows that are made of them.

import { html, useState } from "./vendor/htm-preact.js";
import { Icon } from "./icons.js";
import { breakable } from "./parts.js";
import { connection } from "./server.js";
import { facts, isVideo, length, plain } from "./words.js";

export const TILE_SIDE = 720;
const SMALL_SIDE = 280;
const ABSENT = { missing: "Not available", changed: "Changed on disk" };

// Of a JPEG that is cut short, the server draws what is left.
export const canShow = (file) => file.state === "there" && file.bytes > 0 && (file.width > 0 || ["VIDEO", "JPEG"].includes(file.format));
export const whyNotShown = (file) => ABSENT[file.state] ?? (file.bytes === 0 ? "Empty file" : "No preview");
// A file that a merge has yet to make shares the id of its source, so it has a key of its own.
export const keyOf = (file) => file.key ?? file.id;
export const addressOf = (file, side) => `page/pictures/${file.id}?side=${side}&v=${file.version}`;
export const shapeOf = (file) => ({ "--shape": String(file.width / file.height || 4 / 3) });

// Whether an address has failed to load, and how to say so. It is tried again when dedupd is back.
export function useFailure(address) {
  const attempt = `${connection.number} ${address}`;
  const [failed, setFailed] = useState("");
  return [failed === attempt, () => setFailed(attempt)];
}

export function Region({ region }) {
  if (!region) return null;
  const [left, top, right, bottom] = region.map((share) => share * 100);
  const style = {
    left: `${(left + right) / 2}%`,
    top: `${(top + bottom) / 2}%`,
    width: `${right - left}%`,
    height: `${bottom - top}%`,
  };
  return html`<span class="region" title="They differ most here" style=${style} />`;
}

// It is cropped to fill its box, unless it is wanted `whole`.
export function Thumb({ file, side = SMALL_SIDE, whole, region }) {
  const address = addressOf(file, side);
  const [hasFailed, fail] = useFailure(address);
  if (!canShow(file) || hasFailed) {
    const words = whyNotShown(file);
    return html`<span class="thumb absent" title=${words}><${Icon} name="picture" /><span>${words}</span></span>`;
  }
  return html`
    <span class="thumb">
      <span class=${whole ? "frame" : "cropped"} style=${shapeOf(file)}>
        <img key=${address} src=${address} alt="" loading="lazy" onError=${fail} />
        <${Region} region=${region} />
      </span>
      ${isVideo(file) && html`
        <span class="length"><${Icon} name="play" />${file.seconds > 0 && length(file.seconds)}</span>`}
    </span>`;
}

// A few pictures that stand for a folder.
export const Mosaic = ({ pictures }) => html`
  <span class="mosaic">
    ${pictures.map((file) => html`
      <${Thumb} key=${file.id} file=${file} side=${pictures.length > 2 ? SMALL_SIDE : TILE_SIDE} />`)}
    ${!pictures.length && html`<span class="thumb absent"><${Icon} name="folder" /></span>`}
  </span>`;

// The large picture of a tile. `children` lie over it.
export const Opener = ({ file, whole, region, shortcut, onOpen, children }) => html`
  <div class="picture">
    <button type="button" class="open" aria-label="View ${plain(file.name)}" aria-keyshortcuts=${shortcut}
      onClick=${onOpen}>
      <${Thumb} file=${file} side=${TILE_SIDE} whole=${whole} region=${region} />
    </button>
    ${children}
  </div>`;

export const Caption = ({ file, brief, children }) => html`
  <div class="caption">
    <strong class="name" title=${plain(file.path)}>${breakable(plain(file.name))}</strong>
    ${file.folder.path && html`<span class="muted">${breakable(plain(file.folder.label))}</span>`}
    ${!brief && html`<span class="muted">${facts(file)}</span>`}
    ${file.related?.map((each) => html`
      <span>with ${plain(each.name)}${each.only && html`<span class="bad">, the only copy</span>`}</span>`)}
    ${children}
  </div>`;
