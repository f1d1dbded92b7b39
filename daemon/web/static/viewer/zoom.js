// Zoom and pan, by wheel, drag, pinch, double click and keys. All panes of the viewer share one view.

import { html, useEffect, useLayoutEffect, useRef, useState } from "../vendor/htm-preact.js";
import { Button, IconButton } from "../parts.js";

const WHOLE = { scale: 1, x: 0, y: 0 }; // x and y move the picture, in shares of its pane
const MOST_SCALE = 40;
const LEAST_CLOSE_UP = 2;
const BUTTON_STEP = 1.5;
const SWIPE_PIXELS = 60;
const KEY_STEP = 0.15;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

// `pixels` is the longer side of the largest file in sight. `onSwipe` is told of a swipe across a whole picture.
export function useZoom(pixels, onSwipe) {
  const [view, setView] = useState(WHOLE);
  const stage = useRef();
  const pointers = useRef(new Map()).current;
  const [actual, setActual] = useState(0);

  // How much of its pane the whole picture fills, and the scale at which it has its own size.
  function measured() {
    const pane = stage.current?.querySelector("figure:not([hidden]) .pane");
    const frame = pane?.querySelector(".frame");
    if (!frame?.offsetWidth) return { across: 1, down: 1, actual: 0 };
    const actual = pixels / Math.max(frame.offsetWidth, frame.offsetHeight) / devicePixelRatio;
    return { across: frame.offsetWidth / pane.offsetWidth, down: frame.offsetHeight / pane.offsetHeight, actual };
  }
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => requestAnimationFrame(() => setActual(measured().actual)));
    for (const frame of stage.current?.querySelectorAll(".frame") ?? []) observer.observe(frame);
    setActual(measured().actual);
    return () => observer.disconnect();
  });

  function move(change) {
    const { across, down } = measured();
    setView((old) => {
      const { scale, x, y } = change(old);
      const within = (offset, filled) => {
        const most = Math.max(0, (scale * filled - 1) / 2);
        return Math.min(most, Math.max(-most, offset));
      };
      return { scale, x: within(x, across), y: within(y, down) };
    });
  }

  const pan = (x, y) => move((old) => ({ ...old, x: old.x + x, y: old.y + y }));
  // The point stays where it is. It is given from the middle of the pane.
  const zoomBy = (factor, [x, y] = [0, 0]) =>
    move((old) => {
      const scale = Math.min(MOST_SCALE, Math.max(Math.min(1, old.scale), old.scale * factor));
      return { scale, x: x - ((x - old.x) * scale) / old.scale, y: y - ((y - old.y) * scale) / old.scale };
    });
  const closeUp = () => Math.max(LEAST_CLOSE_UP, actual);

  // From the whole picture it goes to the `region`, and otherwise stays at the same spot.
  function zoomTo(scale, region) {
    const [[left, top, right, bottom], { across, down }] = [region ?? [0, 0, 1, 1], measured()];
    const spot = (old) =>
      old.scale > 1 ? [old.x / old.scale, old.y / old.scale] : [(across * (1 - left - right)) / 2, (down * (1 - top - bottom)) / 2];
    move((old) => ({ scale, x: scale * spot(old)[0], y: scale * spot(old)[1] }));
  }
  const toggle = (region) => (view.scale > 1 ? setView(WHOLE) : zoomTo(closeUp(), region));

  function pointOf({ clientX, clientY }, pane) {
    const box = pane.getBoundingClientRect();
    return [(clientX - box.left) / box.width - 0.5, (clientY - box.top) / box.height - 0.5];
  }

  function drag(event) {
    const { pointerId, clientX, clientY, currentTarget: pane } = event;
    const last = pointers.get(pointerId);
    if (!last) return;
    const other = [...pointers.values()].find((each) => each !== last);
    const gap = (from) => Math.hypot(from.clientX - other.clientX, from.clientY - other.clientY) || 1;
    if (other) zoomBy(gap(event) / gap(last), pointOf(other, pane));
    else pan((clientX - last.clientX) / pane.offsetWidth, (clientY - last.clientY) / pane.offsetHeight);
    pointers.set(pointerId, { clientX, clientY, start: other ? null : last.start });
  }

  function release({ pointerId, clientX, type }) {
    const swiped = (pointers.get(pointerId)?.start ?? clientX) - clientX;
    pointers.delete(pointerId);
    if (type === "pointerup" && view.scale <= 1 && Math.abs(swiped) > SWIPE_PIXELS) onSwipe(Math.sign(swiped));
  }

  useEffect(() => {
    const press = ({ key, shiftKey }) =>
      shiftKey && ARROWS[key] && stage.current && pan(...ARROWS[key].map((sign) => sign * KEY_STEP));
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  });

  const paneEvents = {
    onPointerDown({ pointerId, clientX, clientY, currentTarget }) {
      currentTarget.setPointerCapture(pointerId);
      pointers.set(pointerId, { clientX, clientY, start: clientX });
    },
    onPointerMove: drag,
    onPointerUp: release,
    onPointerCancel: release,
    onDblClick: (event) => (view.scale > 1 ? setView(WHOLE) : zoomBy(closeUp(), pointOf(event, event.currentTarget))),
    onWheel(event) {
      event.preventDefault();
      zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? 0.06 : 0.002)), pointOf(event, event.currentTarget));
    },
  };
  return { view, stage, paneEvents, actual, zoomBy, zoomTo, toggle, reset: () => setView(WHOLE) };
}

// At 100%, a pixel of the file is one of the screen.
export const ZoomTools = ({ zoom, region, disabled }) => html`
  <fieldset class="tools" disabled=${disabled}>
    <${IconButton} icon="minus" label="Zoom out" shortcut="-" data-repeats onClick=${() => zoom.zoomBy(1 / BUTTON_STEP)} />
    <span class="percent" title="Zoom">${zoom.actual > 0 && `${Math.round((100 * zoom.view.scale) / zoom.actual)}%`}</span>
    <${IconButton} icon="plus" label="Zoom in" shortcut="+ =" data-repeats onClick=${() => zoom.zoomBy(BUTTON_STEP)} />
    <${Button} class="quiet" shortcut="0" onClick=${zoom.reset}>Fit<//>
    <${Button} class="quiet" shortcut="1" disabled=${!zoom.actual} onClick=${() => zoom.zoomTo(zoom.actual, region)}>100%<//>
    <${Button} hidden shortcut="Z" onClick=${() => zoom.toggle(region)} />
  </fieldset>`;
