// Any two files: side by side, by flicker or as a difference map, with the facts in which they differ.

import { html, useEffect, useLayoutEffect, useRef, useState } from "./vendor/htm-preact.js";
import { Button, Check, Dialog, Region, Select, canShow } from "./parts.js";
import { get } from "./server.js";
import { go, state } from "./store.js";
import { capital, dimensions, plain, sentence, size, when } from "./words.js";

const FITTED_SIDE = 2000;
const FLICKER_MS = 600;
const MODES = [
  ["both", "Side by side", "S"],
  ["other", "First", "1"],
  ["file", "Second", "2"],
  ["flicker", "Flicker", "F"],
  ["difference", "Difference", "D"],
];

// Opens on `left` and `right`, which are among `files`. Each of those has a `role` to be named by.
export function CompareButton({ files, left, right, shortcut, ...rest }) {
  const open = () => go({ compare: { files: files.filter(canShow), left: left.id, right: right.id } });
  return html`<${Button} shortcut=${shortcut} disabled=${!canShow(left) || !canShow(right)} onClick=${open}
    ...${rest}>Compare<//>`;
}

const inWords = (label) => capital(label.replace(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, " "));

function Facts({ left, right, pair }) {
  const [all, setAll] = useState(false);
  const own = {
    Name: (file) => file.name,
    Folder: (file) => file.folder.label,
    Format: (file) => file.format,
    Pixels: dimensions,
    Size: (file) => size(file.bytes),
    "File date": (file) => (file.modified ? when(file.modified) : ""),
    Companions: (file) => file.companions?.map((each) => each.name).join(", ") ?? "",
  };
  const embedded = (pair?.facts ?? []).map(([label, ofRight, ofLeft]) => [inWords(label), ofLeft, ofRight]);
  const rows = [...Object.entries(own).map(([label, of]) => [label, of(left), of(right)]), ...embedded];
  const same = rows.filter(([, a, b]) => a === b && a);
  const cell = (value) => html`<td>${value ? plain(value) : html`<span class="muted">none</span>`}</td>`;
  return html`
    <div class="facts" tabindex="0" role="region" aria-label="Facts">
      ${!pair ? html`<p class="muted">Comparing…</p>` : pair.error ? html`
        <p class="bad">${sentence(pair.error)}</p>` : html`
        <p><strong>The second against the first:</strong> ${plain(pair.verdict.join("; "))}.
          ${pair.orientation && ` It is ${pair.orientation}, and shown aligned.`}</p>`}
      <table>
        <thead><tr><td /><th scope="col">First</th><th scope="col">Second</th></tr></thead>
        <tbody>
          ${[...rows.filter(([, a, b]) => a !== b), ...(all ? same : [])].map(([label, a, b]) => html`
            <tr class=${a === b ? "muted" : ""}><th scope="row">${plain(label)}</th>${cell(a)}${cell(b)}</tr>`)}
        </tbody>
      </table>
      <${Check} checked=${all} onChange=${setAll}>Also the ${same.length} that are the same<//>
    </div>`;
}

// `layers` are all loaded, so that a flicker has no gap; `view` is the one that shows.
function Stage({ view, layers, label, address, left, right, region, zoom, onZoom, onScroll }) {
  const stage = useRef();
  const [loaded, setLoaded] = useState({});
  useLayoutEffect(() => {
    const { scrollWidth, scrollHeight, clientWidth, clientHeight } = stage.current;
    if (zoom)
      stage.current.scrollTo(zoom[0] * scrollWidth - clientWidth / 2, zoom[1] * scrollHeight - clientHeight / 2);
  }, [zoom]);
  const click = (event) => {
    const box = event.currentTarget.getBoundingClientRect();
    onZoom([(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height]);
  };
  const longest = Math.max(left.width, left.height, right.width, right.height);
  const style = {
    "--shape": String(left.width / left.height),
    width: zoom ? `${(longest * left.width) / Math.max(left.width, left.height)}px` : "",
  };
  const note = (layer, outcome) => () => setLoaded((known) => ({ ...known, [address(layer)]: outcome }));
  return html`
    <figure>
      <div ref=${stage} class="stage ${zoom ? "zoomed" : ""}" tabindex="0" role="group" aria-label=${label}
        onScroll=${onScroll}>
        <span class="frame" style=${style} onClick=${click}>
          ${layers.map((layer) => html`
            <img key=${address(layer)} src=${address(layer)} alt="" hidden=${layer !== view} onLoad=${note(layer, "")}
              onError=${note(layer, " · it cannot be shown")} />`)}
          <${Region} region=${region} />
        </span>
      </div>
      <figcaption>${label}${loaded[address(view)] ?? " · loading…"}</figcaption>
    </figure>`;
}

function scrollTheOther({ target }) {
  for (const other of target.closest(".stages").querySelectorAll(".stage")) {
    const apart = Math.abs(other.scrollLeft - target.scrollLeft) + Math.abs(other.scrollTop - target.scrollTop);
    if (apart > 1) other.scrollTo(target.scrollLeft, target.scrollTop);
  }
}

export function Compare() {
  const { files } = state.compare;
  const [left, right] = ["left", "right"].map((side) => files.find((file) => file.id === state.compare[side]));
  const base = `page/pairs/${right.id}/${left.id}`;
  const [mode, setMode] = useState("both");
  const [zoom, setZoom] = useState(null); // the point in the middle, in shares of the picture
  const [flickering, setFlickering] = useState("file");
  const [pairs, setPairs] = useState({});
  const pair = pairs[base];
  useEffect(() => {
    get(base)
      .catch((error) => ({ error: error.message }))
      .then((found) => setPairs((known) => ({ ...known, [base]: found })));
  }, [base]);
  useEffect(() => {
    const timer =
      mode === "flicker" &&
      setInterval(() => setFlickering((view) => (view === "file" ? "other" : "file")), FLICKER_MS);
    return () => clearInterval(timer);
  }, [mode]);

  const region = pair?.region;
  const named = (file) => [file.role, plain(file.name)].filter(Boolean).join(": ");
  const labels = {
    other: `First · ${named(left)}`,
    file: `Second · ${named(right)}`,
    difference: "Black is equal; red, then yellow, is more different. Faint speckle is compression.",
  };
  const address = (view) => `${base}/${view}?side=${zoom ? 0 : FITTED_SIDE}&v=${right.version}${left.version}`;
  const toggleZoom = (point) => setZoom(zoom ? null : point);
  const stage = (view, layers = [view]) => html`
    <${Stage} view=${view} layers=${layers} label=${labels[view]} ...${{ address, left, right, region, zoom }}
      onZoom=${toggleZoom} onScroll=${scrollTheOther} />`;
  const chooser = (side, label) => html`
    <${Select} label=${label} value=${state.compare[side]}
      options=${files.map((file) => [file.id, `${named(file)} (${file.folder.label})`])}
      onChange=${(id) => go({ compare: { ...state.compare, [side]: id } }, true)} />`;
  const close = () => state.compare && history.back();
  return html`
    <${Dialog} kind="compare" title="Compare" onClose=${close}>
      <header>
        <div class="actions">
          ${MODES.map(([key, label, shortcut]) => html`
            <${Button} shortcut=${shortcut} aria-pressed=${String(key === mode)}
              onClick=${() => setMode(key)}>${label}<//>`)}
          <${Button} shortcut="Z" aria-pressed=${String(Boolean(zoom))}
            onClick=${() => toggleZoom(region ? [(region[0] + region[2]) / 2, (region[1] + region[3]) / 2]
              : [0.5, 0.5])}>100%<//>
        </div>
        <${Button} onClick=${close}>Close<//>
      </header>
      ${files.length > 2 && html`<div class="choosers">${chooser("left", "First")}${chooser("right", "Second")}</div>`}
      <div class="stages">
        ${mode === "both" ? [stage("other"), stage("file")] : mode === "flicker" ? stage(flickering, ["other", "file"])
          : stage(mode)}
      </div>
      <${Facts} left=${left} right=${right} pair=${pair} />
    <//>`;
}
