// One or two videos that play in step. For one that the browser cannot play, the server draws the frames.

import { html, useEffect, useState } from "../vendor/htm-preact.js";
import { IconButton } from "../parts.js";
import { TILE_SIDE, addressOf, canShow, shapeOf } from "../pictures.js";
import { connection } from "../server.js";
import { isVideo, length, plain } from "../words.js";
import { Panes, Picture } from "./panes.js";

const FRAME_SIDE = 2000;
const MOST_DRIFT_SECONDS = 0.5; // less is made up by playing faster or slower, since a jump takes time
const REST_MS = 150; // so that a drag of the slider does not ask for every frame on its way

function useRested(value) {
  const [rested, setRested] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setRested(value), REST_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return rested;
}

const toggleFullScreen = ({ currentTarget }) =>
  document.fullscreenElement ? document.exitFullscreen() : currentTarget.closest(".middle").requestFullscreen().catch(() => {});

export function Videos(props) {
  const { left, right, front, mode, zoom } = props;
  const [failed, setFailed] = useState({}); // by a file's id, the connection in which it would not play
  const [clock, setClock] = useState({ time: 0, playing: false });
  const files = [left, right].filter(Boolean);
  const playable = files.filter((file) => isVideo(file) && canShow(file) && failed[file.id] !== connection.number);
  const all = () => [...(zoom.stage.current?.querySelectorAll("video") ?? [])];
  const total = Math.max(...files.map((file) => file.seconds ?? 0));
  const wanted = clock.playing ? Math.floor(clock.time) : clock.time;
  const second = useRested(wanted);

  // The longer one leads, so that all of both can be seen.
  function follow({ type }) {
    const [leader, follower] = all().sort((a, b) => (b.duration || 0) - (a.duration || 0));
    if (!leader || (leader.paused && type !== "pause")) return;
    leader.playbackRate = 1;
    const { currentTime: time, paused } = leader;
    if (follower && !follower.seeking && time < follower.duration) {
      const behind = time - follower.currentTime;
      const mustJump = Math.abs(behind) > (paused ? 0.01 : MOST_DRIFT_SECONDS);
      if (mustJump) follower.currentTime = time;
      follower.playbackRate = mustJump ? 1 : 1 + behind;
    }
    if (paused) follower?.pause();
    setClock({ time, playing: !paused });
  }
  const pause = () => all().forEach((video) => video.pause());
  function play() {
    const isOver = all().every((video) => video.ended);
    for (const video of all()) if (isOver || !video.ended) video.play().catch(() => {});
  }
  function seek({ target }) {
    setClock({ ...clock, time: Number(target.value) });
    for (const video of all()) video.currentTime = Number(target.value);
  }
  useEffect(() => void (mode === "difference" && pause()), [mode]);

  function draw(file) {
    if (!playable.includes(file)) {
      const address = `${addressOf(file, FRAME_SIDE)}&at=${Math.min(1, second / file.seconds || 0)}`;
      return html`<${Picture} file=${file} addresses=${[address]} subject=${file.id} />`;
    }
    const fail = () => setFailed((others) => ({ ...others, [file.id]: connection.number }));
    // A browser that knows only the sound's codec reports no error, but a picture with no width.
    const loaded = ({ target }) => (target.videoWidth ? clock.time && (target.currentTime = clock.time) : fail());
    return html`
      <span class="frame" style=${shapeOf(file)}>
        <video src="page/videos/${file.id}?v=${file.version}" poster=${addressOf(file, TILE_SIDE)} preload="metadata"
          playsinline muted=${file !== front && playable.includes(front)} onLoadedMetadata=${loaded}
          onTimeUpdate=${follow} onPlay=${follow} onPause=${follow} onError=${fail} />
      </span>`;
  }

  const drawn = files.filter((file) => isVideo(file) && canShow(file) && !playable.includes(file));
  const isPlaying = clock.playing && playable.length > 0;
  return html`
    <${Panes} ...${props} draw=${draw} second=${second} isDue=${second !== wanted} />
    ${drawn.length > 0 && html`
      <p class="remark muted">
        This browser cannot play ${drawn.map((file) => plain(file.name)).join(" or ")}, so you see single frames.
      </p>`}
    <div class="player">
      <${IconButton} icon=${isPlaying ? "pause" : "play"} label=${isPlaying ? "Pause" : "Play"} shortcut="P" data-repeats
        disabled=${!playable.length || mode === "difference"} onClick=${isPlaying ? pause : play} />
      <input type="range" aria-label="Time" min="0" max=${total} step="any" value=${clock.time} onInput=${seek} />
      <span class="muted">${length(clock.time)} / ${length(total)}</span>
      ${document.fullscreenEnabled && html`
        <${IconButton} icon="expand" label="Full screen" shortcut="V" onClick=${toggleFullScreen} />`}
    </div>`;
}
