// What the server last said. Only the place in the lists is the browser's, and is in the address.

import { connection, get, post } from "../server.js";

const BUSY_MS = 400;
const IDLE_MS = 3000;

export const state = {
  now: null, list: null, error: "", refusal: "", dismissed: "", sending: 0, viewing: null, undo: null, closed: false,
};
let draw = () => {};
let queue = Promise.resolve();
let timer;

export function update(change) {
  Object.assign(state, change);
  draw();
}

export function place() {
  const [name, folder = "", page] = location.hash.slice(1).split("/");
  return { name: /^[a-z-]+$/.test(name) ? name : "new", folder, page: Math.max(1, parseInt(page) || 1) };
}

export const addressOf = ({ name, folder = "", page = 1 }) => `#${name}/${folder}/${page}`;

// An answer is dropped if more changes than its `own` are on their way, or it would take back their ticks.
async function load(now, own = 0) {
  const at = place();
  const key = addressOf(at);
  const isSame = state.list?.key === key && state.now.listing === now.listing && state.now.unticked === now.unticked;
  const list = isSame && !own && !state.list.is_unpacking && !state.list.is_doubtful
    ? state.list
    : await get(`page/import/lists/${at.name}?folder=${encodeURIComponent(at.folder)}&number=${at.page}`);
  if (state.sending !== own) return;
  if (state.error) connection.number++;
  update({ now, list: { ...list, key }, error: "" });
}

// One request after the other, so that ticks arrive in order and no old answer replaces a newer one.
function inTurn(work) {
  queue = queue.then(work).catch((error) => {
    if (state.list) state.list.is_doubtful = true; // it may show a tick that never arrived
    update({ error: error.message });
  }).then(() => {
    clearTimeout(timer);
    const isBusy = state.now?.progress || state.list?.is_unpacking;
    if (!state.closed) timer = setTimeout(poll, isBusy && !state.error ? BUSY_MS : IDLE_MS);
  });
  return queue;
}

const refresh = (query = "") => inTurn(async () => state.closed || load(await get(`page/import${query}`)));
// To check a verdict, the server looks at every file. It may skip that for a poll.
const poll = () => refresh(state.now?.verdict ? "?poll=true" : "");

export function change(path, body) {
  update({ sending: state.sending + 1, refusal: "", dismissed: "" });
  return inTurn(async () => {
    try {
      await load(await post(`page/import/${path}`, body).catch((error) => {
        if (error.status !== 409) throw error;
        state.refusal = error.message;
        return get("page/import");
      }), 1);
    } finally {
      update({ sending: state.sending - 1 });
    }
  });
}

export const askAboutUndo = () => inTurn(async () => update({ undo: await post("page/import/undo/plan") }));

export const close = () => inTurn(async () => {
  try {
    await post("page/import/close");
    update({ closed: true });
  } catch (error) {
    if (error.status !== 409) throw error;
    update({ refusal: error.message, dismissed: "" });
    await load(await get("page/import"));
  }
});

export function start(drawPage) {
  draw = drawPage;
  addEventListener("hashchange", () => {
    update({ viewing: null });
    refresh().then(() => document.querySelector(".lists")?.scrollIntoView({ block: "nearest" }));
  });
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  draw();
  refresh();
}
