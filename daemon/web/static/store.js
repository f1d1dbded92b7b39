// All the page's state. Components draw it, and change it only through `update`.

import { post } from "./server.js";

const POLL_MS = 2000;
const BUSY_POLL_MS = 300;
const NOTICE_MS = 9000;
const STORED = `picks of ${location.pathname}`;

// By the address after the #: the route that feeds it, and its order at first.
export const SECTIONS = {
  overview: { route: "overview" },
  quarantine: { route: "quarantine", sort: "newest" },
  duplicates: { route: "folders" },
  "duplicates/groups": { route: "duplicates", sort: "largest" },
  similar: { route: "similar", sort: "newest" },
  kept: { route: "kept", sort: "folder" },
  query: { route: "query" },
};
export const NOTHING_SELECTED = { all: false, ids: [] }; // with `all`, the ids are those left out
export const NO_PICKS = { keepers: [], ticks: {} }; // by file id, where the user departs from what is suggested

export const state = {
  // Where the user is. The browser's history keeps these, for Back and for a reload.
  section: "",
  filter: {},
  window: {},
  compare: null,
  // What the server last said.
  data: null,
  common: {},
  error: "",
  // What the user is in the middle of.
  selection: NOTHING_SELECTED,
  picks: { duplicates: NO_PICKS, similar: NO_PICKS },
  expanded: [],
  ...JSON.parse(sessionStorage.getItem(STORED)), // those two outlast a reload
  action: null,
  query: { limit: "10", threshold: "" },
  notice: null,
  help: false,
};

let draw = () => {};
let latestLoad = 0;
let pollTimer, noticeTimer;

export function update(changes) {
  Object.assign(state, changes);
  if (changes.picks || changes.expanded)
    sessionStorage.setItem(STORED, JSON.stringify({ picks: state.picks, expanded: state.expanded }));
  draw();
}

export const setPicks = (name, picks) => update({ picks: { ...state.picks, [name]: picks } });

export function tell(text, more = {}) {
  clearTimeout(noticeTimer);
  if (!more.failed && !more.stop) noticeTimer = setTimeout(() => update({ notice: null }), NOTICE_MS);
  update({ notice: { text, ...more } });
}

// The filter as the server takes it: days are the browser's own.
export function filterToSend() {
  const { since, until, ...rest } = state.filter;
  const seconds = (day, time) => (day && Date.parse(`${day}T${time}`) / 1000) || null;
  return { ...rest, kind: rest.kind || null, since: seconds(since, "00:00"), before: seconds(until, "23:59:59.999") };
}

export const selectionToSend = () => ({
  ids: state.selection.ids,
  matching: state.selection.all ? filterToSend() : null,
});

export async function load() {
  const turn = ++latestLoad;
  clearTimeout(pollTimer);
  const asked = { filter: filterToSend(), window: state.window, expanded: state.expanded };
  const data = await post(`page/${SECTIONS[state.section].route}`, asked).catch((error) => ({ error: error.message }));
  if (turn !== latestLoad) return;
  const busy = data.searching || data.items?.some((item) => item.measuring);
  if (!document.hidden) pollTimer = setTimeout(load, data.reading ? 0 : busy ? BUSY_POLL_MS : POLL_MS);
  if (data.error) return update({ error: data.error });
  // From here on the page keeps its ends, so that nothing slides into it from the next.
  const window =
    data.items && !data.reading ? { sort: state.window.sort, after: data.after, until: data.until } : state.window;
  const moved = JSON.stringify(window) !== JSON.stringify(state.window);
  update({ data, common: data.common, error: "", window });
  if (moved) history.replaceState(place(), "");
}

const place = () => ({ filter: state.filter, window: state.window, compare: state.compare });

function arrive(section, { filter = {}, window, compare = null }) {
  window ??= { sort: SECTIONS[section].sort };
  const differs = (now, then) => JSON.stringify(now) !== JSON.stringify(then);
  const elsewhere = section !== state.section;
  const refiltered = elsewhere || differs(filter, state.filter);
  const moved = refiltered || differs(window, state.window);
  update({
    section,
    filter,
    window,
    compare,
    ...(elsewhere && { data: null }),
    ...(refiltered && { selection: NOTHING_SELECTED }),
  });
  if (elsewhere) scrollTo(0, 0);
  return moved ? load() : Promise.resolve();
}

// Change some of the place. `replace` is for what Back should pass over, such as each typed letter.
export function go({ section = state.section, ...changes }, replace = false) {
  const target = section === state.section ? { ...place(), ...changes } : changes;
  history[replace ? "replaceState" : "pushState"](target, "", `#${section}`);
  return arrive(section, target);
}

export const refilter = (changes) =>
  go({ filter: { ...state.filter, ...changes }, window: { sort: state.window.sort } }, true);

// For what changes no file, and so needs no plan. Gives the answer once the list shows it, or nothing.
export async function change(address, body) {
  latestLoad++; // a list that is on its way is from before the change
  clearTimeout(pollTimer);
  const answer = await post(address, body).catch((error) => tell(error.message, { failed: true }));
  await load();
  return answer;
}

export function start(onChange) {
  draw = onChange;
  const readAddress = () => {
    const wanted = location.hash.slice(1);
    const section = Object.hasOwn(SECTIONS, wanted) ? wanted : "overview";
    history.replaceState(history.state, "", `${location.pathname}#${section}`);
    arrive(section, history.state ?? {});
  };
  addEventListener("popstate", readAddress);
  document.addEventListener("visibilitychange", () => document.hidden || load());
  readAddress();
}
