// Line icons on a grid of 24 units, each one SVG path.

import { html } from "./vendor/htm-preact.js";

const PATHS = {
  overview: "M4 11l8-7 8 7v9h-5v-6H9v6H4z",
  duplicates: "M9 9h11v11H9zM5 15H4V4h11v1",
  similar: "M3 8h13v12H3zM6 5h13v11M9 2h13v11M3 17l4-4 5 5",
  quarantine: "M3 4h18v5H3zM5 9v11h14V9M10 13h4",
  damaged: "M12 3l10 18H2zM12 10v5M12 18v.1",
  kept: "M6 3h12v18l-6-5-6 5z",
  find: "M10.5 4a6.5 6.5 0 100 13 6.5 6.5 0 000-13M15.5 15.5L21 21",
  more: "M4 7h16M4 12h16M4 17h16",
  folder: "M3 5h6l2 3h10v11H3z",
  picture: "M3 5h18v14H3zM3 16l5-5 7 8M13 16l3-3 5 4M16 9v.1",
  done: "M4 12.5l5 5L20 6.5",
  close: "M6 6l12 12M18 6L6 18",
  previous: "M15 5l-7 7 7 7",
  next: "M9 5l7 7-7 7",
  undo: "M9 5L4 10l5 5M4 10h10a5 5 0 010 10h-3",
  delete: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  flip: "M4 8h15M15 4l4 4-4 4M20 16H5M9 12l-4 4 4 4",
  plus: "M5 12h14M12 5v14",
  minus: "M5 12h14",
  details: "M12 3a9 9 0 100 18 9 9 0 000-18M12 11v5M12 8v.1",
  play: "M8 5v14l11-7z",
  pause: "M9 5v14M15 5v14",
  expand: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  filter: "M4 6h16M7 12h10M10 18h4",
};

export const Icon = ({ name }) =>
  html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;
