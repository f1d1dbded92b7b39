// One or two videos that play in step. Where the browser cannot play one, strips of frames stand in.

import { html, useEffect, useRef, useState } from "../vendor/htm-preact.js";
import { IconButton } from "../parts.js";
import { TILE_SIDE, addressOf, canShow, keyOf } from "../pictures.js";
import { isVideo, length } from "../words.js";
import { Label } from "./stills.js";

const FRAMES_AT = [0.05, 0.23, 0.41, 0.59, 0.77, 0.95]; // shares of the length
const FRAME_SIDE = 640;
const MOST_DRIFT_SECONDS = 0.5; // less is made up by playing faster or slower, since a jump takes time

const Frames = ({ file }) => html`
  <div class="frames" tabindex="0">
    ${canShow(file) ? FRAMES_AT.map((at) => html`
      <span><img src="${addressOf(file, FRAME_SIDE)}&at=${at}" alt="" />
        ${file.seconds > 0 && html`<span class="length">${length(at * file.seconds)}</span>`}</span>`)
      : html`<p class="muted">This file cannot be shown.</p>`}
  </div>`;

export function Videos({ left, right, front, mode }) {
  const stage = useRef();
  const [cannotPlay, setCannotPlay] = useState(false);
  const [clock, setClock] = useState({ time: 0, total: 0, playing: false });
  const all = () => [...stage.current.querySelectorAll("video")];

  // The longer one leads, so that all of both can be seen.
  function follow() {
    if (!stage.current || !all().length) return;
    const [leader, follower] = all().sort((a, b) => (b.duration || 0) - (a.duration || 0));
    leader.playbackRate = 1;
    const { currentTime: time, duration, paused } = leader;
    if (follower && !follower.seeking && time < follower.duration) {
      const behind = time - follower.currentTime;
      const mustJump = Math.abs(behind) > (paused ? 0.01 : MOST_DRIFT_SECONDS);
      if (mustJump) follower.currentTime = time;
      follower.playbackRate = mustJump ? 1 : 1 + behind;
    }
    if (paused) follower?.pause();
    setClock({ time, total: duration || 0, playing: !paused });
  }
  function playOrPause() {
    const isOver = clock.time >= clock.total;
    for (const video of all()) {
      if (isOver) video.currentTime = 0;
      if (clock.playing) video.pause();
      else if (!video.ended || isOver) video.play().catch(() => {});
    }
  }
  const seek = (event) => all().forEach((video) => (video.currentTime = Number(event.target.value)));
  // A browser that knows only the sound's codec reports no error, but a picture with no width.
  const loaded = (event) => (event.target.videoWidth ? follow() : setCannotPlay(true));
  useEffect(() => setCannotPlay(false), [left.id, right?.id]);

  const files = [left, right].filter(Boolean);
  const isStrips = cannotPlay || !files.every((file) => isVideo(file) && canShow(file) && /^([a-z]:)?[\\/]/i.test(file.path));
  return html`
    <div class="stage" ref=${stage}>
      ${files.map((file) => html`
        <figure key=${keyOf(file)} hidden=${mode === "one" && file !== front}>
          ${isStrips ? html`<${Frames} file=${file} />` : html`
            <video src="page/videos/${file.id}?v=${file.version}" poster=${addressOf(file, TILE_SIDE)} preload="metadata"
              playsinline muted=${file !== front} onClick=${playOrPause} onLoadedMetadata=${loaded} onTimeUpdate=${follow}
              onPlay=${follow} onPause=${follow} onError=${() => setCannotPlay(true)} />`}
          <${Label} file=${file} />
        </figure>`)}
    </div>
    ${isStrips ? html`
      <p class="player muted">This browser cannot play this, so you see frames from the same moments.</p>` : html`
      <div class="player">
        <${IconButton} icon=${clock.playing ? "pause" : "play"} label=${clock.playing ? "Pause" : "Play"} shortcut="P"
          data-repeats onClick=${playOrPause} />
        <input type="range" aria-label="Time" min="0" max=${clock.total} step="any" value=${clock.time} onInput=${seek} />
        <span class="muted">${length(clock.time)} / ${length(clock.total)}</span>
      </div>`}`;
}
