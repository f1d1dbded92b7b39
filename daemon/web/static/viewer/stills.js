// One or two pictures. The right one is turned as the left one is.

import { html } from "../vendor/htm-preact.js";
import { TILE_SIDE, addressOf } from "../pictures.js";
import { Panes, Picture, pairAddress, sidesAt } from "./panes.js";

export function Stills(props) {
  const { left, right, pair, zoom } = props;
  const sides = sidesAt(zoom);
  const turned = (file) => ({
    file: { ...file, width: left.width, height: left.height },
    addresses: sides.map((side) => pairAddress(left, right, "aligned", side)),
  });
  const asItIs = (file) => ({ file, addresses: [TILE_SIDE, ...sides].map((side) => addressOf(file, side)) });
  const draw = (file) => html`
    <${Picture} region=${pair?.region} ...${(file === right && pair?.orientation ? turned : asItIs)(file)} />`;
  return html`<${Panes} ...${props} draw=${draw} />`;
}
