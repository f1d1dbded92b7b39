// The full-screen viewer. It follows the disk as its list does, but changes its picture only when asked to.
// Every control is always there, and is only disabled, so that none comes to lie under the pointer.

import { html, useEffect, useLayoutEffect, useRef, useState } from "../vendor/htm-preact.js";
import { Notice } from "../notice.js";
import { Button, Dialog, IconButton, Select } from "../parts.js";
import { Thumb, canShow, keyOf } from "../pictures.js";
import { connection, get } from "../server.js";
import { go, load, news, state, turnPage, update } from "../store.js";
import { isVideo, number, pathOf, plain } from "../words.js";
import { Details } from "./details.js";
import { Stills } from "./stills.js";
import { Videos } from "./videos.js";
import { ZoomTools, useZoom } from "./zoom.js";

const MODES = { one: ["One", "O"], both: ["Side by side", "S"], difference: ["Difference", "D"] };

export function view(item, file) {
  update({ notice: null });
  go({ viewing: { item: item.id, front: keyOf(file) } });
}
const close = () => state.viewing && history.back();
const amend = (changes) => go({ viewing: { ...state.viewing, ...changes } }, true);

function usePair(left, right) {
  const canCompare = right && [left, right].every((file) => file.state === "there" && file.bytes > 0);
  const address = canCompare && `page/pairs/${left.id}/${right.id}?v=${left.version}${right.version}.${connection.number}`;
  const [pairs, setPairs] = useState({});
  useEffect(() => {
    const note = (found) => setPairs((known) => ({ ...known, [address]: found }));
    if (address) get(address).then(note, (error) => note({ error: error.message }));
  }, [address]);
  return canCompare ? pairs[address] : null;
}

// The two files that are compared, and the one of them that is in front. Nothing, if one has left.
function pairIn({ files, keeper }, viewing) {
  const named = (key) => files.find((file) => keyOf(file) === key);
  if ([viewing.left, viewing.right, viewing.front].some((key) => key && !named(key))) return null;
  const left = named(viewing.left) ?? keeper;
  const right = [named(viewing.right), named(viewing.front), ...files].find((file) => file && file !== left);
  return { left, right, front: named(viewing.front) ?? right ?? left };
}

function Filmstrip({ files, front, show }) {
  const strip = useRef();
  // Only when it is out of sight, so never at a click.
  useLayoutEffect(() => {
    const { scrollLeft, clientWidth } = strip.current;
    const { offsetLeft, offsetWidth } = strip.current.querySelector("[aria-current=true]");
    const isHidden = offsetLeft + offsetWidth <= scrollLeft || offsetLeft >= scrollLeft + clientWidth;
    if (isHidden) strip.current.scrollLeft = offsetLeft - (clientWidth - offsetWidth) / 2;
  }, [keyOf(front), files.length]);
  return html`
    <div class="filmstrip" ref=${strip}>
      ${files.map((file) => html`
        <button type="button" key=${keyOf(file)} class=${file.tone} aria-label="Show ${plain(file.name)}" data-repeats
          aria-current=${String(file === front)} onClick=${() => show(file)}><${Thumb} file=${file} /></button>`)}
    </div>`;
}

// `files` are all of one item's. A file is compared with the `keeper`, unless the user has chosen another.
function Viewer({ files, keeper, unseen = 0, warning, note, actionsFor, left, right, front, isStale, isGone, step, canStep }) {
  function show(file, against = state.viewing.against) {
    const base = files.find((each) => keyOf(each) === against) ?? keeper;
    const other = [file, right, left].find((each) => each !== base);
    amend({ against, left: keyOf(base), right: other && keyOf(other), front: keyOf(file) });
  }
  const flip = () => amend({ front: keyOf(front === left ? right : left) });

  const both = [left, right].filter(Boolean);
  const hasVideo = both.some(isVideo);
  const [wanted, setMode] = useState(hasVideo ? "both" : "one");
  const [details, setDetails] = useState(() => matchMedia("(min-width: 60rem)").matches);
  const isAlike = both.every((file) => canShow(file) && (!hasVideo || (isVideo(file) && file.width)));
  const allows = (name) => name === "one" || Boolean(right && (name === "both" || isAlike));
  const mode = allows(wanted) ? wanted : "one";
  const inSight = mode === "one" ? [front] : both;
  const pair = usePair(left, right);

  const beside = (by) => !isStale && files.length > 2 && files[files.indexOf(front) + by];
  function move(by) {
    update({ notice: null });
    if (beside(by)) show(beside(by));
    else if (canStep(by)) step(by);
  }
  const longestSide = (some) => Math.max(0, ...some.flatMap((file) => [file.width ?? 0, file.height ?? 0]));
  const zoom = useZoom(longestSide(inSight) || longestSide(both), move); // a damaged file may have no size
  useEffect(zoom.reset, [state.viewing.item]);
  const arrow = (by, icon, label, key) => html`
    <${IconButton} class="arrow ${icon}" icon=${icon} label=${label} shortcut=${key} data-repeats
      aria-disabled=${String(!beside(by) && !canStep(by))} onClick=${() => move(by)} />`;

  return html`
    <${Dialog} kind="viewer" title="Viewer" onClose=${close}>
      <header>
        <${IconButton} icon="close" label="Close" onClick=${close} />
        <span class="position muted">
          ${files.length + unseen > 2 && `${number(files.indexOf(front) + 1)} of ${number(files.length + unseen)}`}
        </span>
        <div class="switch">
          ${Object.entries(MODES).map(([name, [words, key]]) => html`
            <${Button} shortcut=${key} aria-pressed=${String(name === mode)} disabled=${!allows(name)}
              onClick=${() => setMode(name)}>${words}<//>`)}
        </div>
        <${ZoomTools} zoom=${zoom} region=${pair?.region} disabled=${isGone} />
        <${IconButton} class="info" icon="details" label="Details" shortcut="I" aria-pressed=${String(details)}
          onClick=${() => setDetails(!details)} />
      </header>
      <div class="middle" tabindex="-1" autofocus>
        <${Notice} ...${news()} />
        ${!isGone && warning}
        ${isGone ? html`<p class="empty">${plain((right ?? left).name)} is no longer in this list.</p>` : html`
          <${hasVideo ? Videos : Stills} key=${both.map(keyOf).join()} ...${{ left, right, front, mode, pair, zoom }} />`}
        ${unseen > 0 && html`<p class="remark muted">The viewer has ${number(files.length)} of this group's files.</p>`}
      </div>
      ${arrow(-1, "previous", "Previous picture", "ArrowLeft")}${arrow(1, "next", "Next picture", "ArrowRight")}
      ${details && !isGone && html`
        <${Details} left=${left} right=${right} pair=${pair}>
          ${note}
          ${files.length > 2 && html`
            <${Select} label="Compare with" value=${keyOf(left)} options=${files.map((file) => [keyOf(file), pathOf(file)])}
              onChange=${(key) => show(front, key)} />`}
        <//>`}
      <fieldset class="strip-place" disabled=${isStale}><${Filmstrip} files=${files} front=${front} show=${show} /></fieldset>
      <fieldset class="slots" disabled=${isStale}>
        <${Button} icon="flip" shortcut="F" data-repeats disabled=${!right || mode === "difference"} onClick=${flip}>Flip<//>
        ${actionsFor?.(mode === "difference" ? right : front, { both, inSight })}
      </fieldset>
    <//>`;
}

// For one of the `items`, `describe` gives the viewer's `files` and `keeper`, and may give `unseen`, `warning`,
// `note` and `actionsFor`.
export function ListViewer({ items, describe }) {
  const { viewing, data, action, confirmed } = state;
  const [isTurning, setTurning] = useState(false);
  const last = useRef(); // what was in the viewer when it was last in the list
  const at = viewing ? items.findIndex((item) => item.id === viewing.item) : -1;
  const about = at >= 0 && describe(items[at]);
  const pair = about && pairIn(about, viewing);
  if (!viewing) last.current = null;
  else if (pair) last.current = { ...about, ...pair, at, confirmed: action ? last.current?.confirmed : confirmed };

  const open = (item) => item && go({ viewing: { item: item.id } }, true);
  // What is left of an item, or the one that has taken its place, is the next.
  const neighbour = (by) => (pair ? items[at + by] : items[(at >= 0 ? at : last.current?.at) + Math.min(0, by)]);
  const isAwaited = isTurning || data.found === false || data.reading || (about && about.unseen > 0 && !last.current);
  const isGone = Boolean(viewing && !pair && !isAwaited);
  // The user has dealt with it in a plan, and has read the result; or it had left before a reload.
  const movesOn = isGone && !action && last.current?.confirmed !== confirmed;
  // A file that is alone has no side yet: its good copy may still be found, and belongs on the left.
  const pinned = pair && { left: pair.right && keyOf(pair.left), right: pair.right && keyOf(pair.right), front: keyOf(pair.front) };
  const isLoose = pinned && Object.keys(pinned).some((side) => pinned[side] !== viewing[side]);
  // Not at once: a redraw from within an effect would run that effect again.
  useLayoutEffect(() => {
    if (isLoose) queueMicrotask(() => state.viewing === viewing && amend(pinned));
  }, [isLoose, viewing]);
  useEffect(() => {
    const next = last.current && (neighbour(1) ?? neighbour(-1));
    if (movesOn) queueMicrotask(() => (next ? open(next) : close()));
  }, [movesOn]);
  useEffect(() => void (about?.unseen && load()), [viewing?.item]); // which brings all of its files
  if (!last.current) return null;

  async function step(by) {
    if (neighbour(by)) return open(neighbour(by));
    setTurning(true);
    await turnPage(by, true);
    if (state.viewing) open(state.data.items.at(by > 0 ? 0 : -1));
    setTurning(false);
  }
  const canStep = (by) => !isAwaited && Boolean(neighbour(by) || (by > 0 ? data.beyond : data.before));
  return html`<${Viewer} ...${last.current} isStale=${!pair} isGone=${isGone} step=${step} canStep=${canStep} />`;
}
