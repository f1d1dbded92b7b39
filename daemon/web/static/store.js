// All the page's state. Components draw it, and change it only through `update`.

import { connection, post, signIn, takeTicket } from "./server.js";

const POLL_MS = 2000;
const BUSY_POLL_MS = 300;

// By the address after the #: the route that feeds it, the list that it shows, and its order at first.
const SECTIONS = {
  overview: { route: "overview" },
  duplicates: { route: "duplicates/folders", list: "duplicates" },
  "duplicates/groups": { route: "groups/duplicates", list: "duplicates", sort: "largest" },
  "duplicates/likely": { route: "groups/likely", list: "likely", sort: "largest" },
  similar: { route: "groups/similar", list: "similar", sort: "newest" },
  quarantine: { route: "quarantine", list: "quarantine", sort: "newest" },
  "quarantine/folders": { route: "quarantine/folders", sort: "largest" },
  damaged: { route: "damaged", list: "damaged", sort: "folder" },
  kept: { route: "kept", list: "kept", sort: "folder" },
  find: { route: "find" },
};

export const state = {
  // Where the user is. The browser's history keeps these, for Back and for a reload.
  section: "",
  filter: {},
  window: {},
  viewing: null,
  // What the server last said.
  data: null,
  common: {},
  error: "",
  // What the user is in the middle of.
  selection: new Map(), // by an item's id, the name by which the server knows it as it was shown
  expanded: [],
  lookup: { limit: "10", threshold: "" },
  action: null,
  confirmed: 0, // how many plans the user has said yes to
  question: null,
  help: false,
  menu: false,
  notice: null,
};

export const listName = () => SECTIONS[state.section].list;

let draw = () => {};
let leaveDialogs = () => {};
let latestLoad = 0;
let changesUnderWay = 0;
let lastChange = Promise.resolve();
let lastShown = Promise.resolve();
let pollTimer;

export function update(changes) {
  Object.assign(state, changes);
  draw();
}

// A notice stays until the next one, or until the user goes elsewhere: its Undo must not vanish under a finger.
export const tell = (text, more = {}) => update({ notice: { text, ...more } });
export const news = () =>
  ({ notice: state.notice, error: state.error, hasData: Boolean(state.data), onClose: () => update({ notice: null }) });
export const complain = (error) => tell(error.message, { failed: true });

// The filter as the server takes it: days are the browser's own.
export function filterToSend() {
  const { since, until, ...rest } = state.filter;
  const seconds = (day, time) => (day && Date.parse(`${day}T${time}`) / 1000) || null;
  return { ...rest, kind: rest.kind || null, since: seconds(since, "00:00"), before: seconds(until, "23:59:59.999") };
}

// All that the filter matches at this moment, in the form of a selection.
export async function allThatMatch() {
  const { ids } = await post(`page/${listName()}/ids`, filterToSend());
  const isGroups = SECTIONS[state.section].route.startsWith("groups/");
  return new Map(ids.map((asShown) => [isGroups ? asShown.split("@")[0] : asShown, asShown]));
}

async function dropWhatHasLeft() {
  const { section } = state;
  const present = await allThatMatch();
  if (section === state.section) update({ selection: new Map([...state.selection].filter(([id]) => present.has(id))) });
}

function question() {
  const { id = "", file, limit, threshold } = state.lookup;
  if (state.section === "find") return { id, name: file?.name, limit: limit || 10, threshold: threshold || null };
  const viewing = state.viewing?.item ?? "";
  return { filter: filterToSend(), window: { ...state.window, viewing }, expanded: [...state.expanded, viewing] };
}

export async function load() {
  if (changesUnderWay) return; // the last of them loads the list
  const turn = ++latestLoad;
  clearTimeout(pollTimer);
  const data = await post(`page/${SECTIONS[state.section].route}`, question()).catch((error) => ({ error }));
  if (turn !== latestLoad) return;
  const busy = data.searching || data.troubles === null || data.items?.some((item) => item.measuring);
  if (!document.hidden) pollTimer = setTimeout(load, data.reading ? 0 : busy ? BUSY_POLL_MS : POLL_MS);
  if (data.error?.status === 404 && state.lookup.id) return state.lookup.sendAgain(); // as after a restart
  if (data.error) return update({ error: data.error.message });
  if (state.selection.size && data.all !== state.data?.all) dropWhatHasLeft().catch(() => {});
  // From here on the page keeps its ends, so that nothing slides into it from the next.
  const isSettled = data.items && !data.reading && !data.searching;
  const window = isSettled ? { sort: state.window.sort, after: data.after, until: data.until } : state.window;
  const moved = JSON.stringify(window) !== JSON.stringify(state.window);
  const isBack = state.error || (state.common.start ?? data.common.start) !== data.common.start;
  if (isBack) connection.number++;
  update({ data, common: data.common, error: "", window, ...(isBack && state.notice?.failed && { notice: null }) });
  if (isBack && state.lookup.error) state.lookup.sendAgain();
  if (moved) history.replaceState(place(), "");
}

const place = () => ({ filter: state.filter, window: state.window, viewing: state.viewing });

function arrive(section, { filter = {}, window, viewing = null }) {
  window ??= { sort: SECTIONS[section].sort };
  const differs = (now, then) => JSON.stringify(now) !== JSON.stringify(then);
  const elsewhere = section !== state.section;
  const refiltered = elsewhere || differs(filter, state.filter);
  const moved = refiltered || differs(window, state.window);
  if (elsewhere) connection.number++;
  update({
    section,
    filter,
    window,
    viewing,
    ...(elsewhere && { data: null, error: "", notice: null }),
    ...(refiltered && { selection: new Map() }),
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

export const refilter = (changes, replace = true) =>
  go({ filter: { ...state.filter, ...changes }, window: { sort: state.window.sort } }, replace);

export function turnPage(by, replace = false) {
  const { after, until } = state.data;
  const ends = by > 0 ? { after: until } : { until: after, backwards: true };
  return go({ window: { sort: state.window.sort, ...ends } }, replace);
}

// For what changes no file, and so needs no plan. Changes reach the server in the order made.
// Gives the answer once the list shows it, or nothing.
export function change(address, body) {
  latestLoad++; // a list that is on its way is from before the change
  changesUnderWay++;
  lastChange = lastChange.then(() => post(address, body)).catch(complain);
  lastShown = lastChange.then(async (answer) => {
    changesUnderWay--;
    await load();
    return answer;
  });
  return lastShown;
}

export async function afterChanges() {
  for (let awaited; awaited !== lastShown; ) await (awaited = lastShown);
}

async function readAddress() {
  // A session that is left from another port or name allows no changes, so a link's ticket comes first.
  const ticket = takeTicket();
  if (ticket) await signIn(ticket).catch(() => {});
  const wanted = location.hash.slice(1);
  const section = Object.hasOwn(SECTIONS, wanted) ? wanted : "overview";
  const known = history.state ?? {};
  // A page that is opened anew is filled up again.
  if (section !== state.section && known.window) known.window = { ...known.window, until: null };
  history.replaceState(known, "", `${location.pathname}#${section}`);
  arrive(section, known);
  leaveDialogs();
}

export function start(onChange, onLeave) {
  [draw, leaveDialogs] = [onChange, onLeave];
  addEventListener("popstate", readAddress);
  document.addEventListener("visibilitychange", () => document.hidden || !state.section || load());
  readAddress();
}
