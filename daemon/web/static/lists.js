// What every list has: filters, a selection that spans pages, and the pages themselves.

import { html, useState } from "./vendor/htm-preact.js";
import { focusFirstItem } from "./keyboard.js";
import { Button, Check, Progress, Select } from "./parts.js";
import { NOTHING_SELECTED, go, refilter, state, update } from "./store.js";
import { KINDS, number } from "./words.js";

const SORTS = [
  ["newest", "Newest first"],
  ["oldest", "Oldest first"],
  ["largest", "Most space"],
  ["name", "By name"],
  ["folder", "By folder"],
];

const isFiltered = () => Object.values(state.filter).some(Boolean);
const clearFilter = () => go({ filter: {}, window: { sort: state.window.sort } }, true);

// What is chosen stays among the options, even when nothing matches it any more.
function Facet({ label, name, any, options }) {
  const value = state.filter[name];
  const missing = value && !options.some(([key]) => key === value) ? [[value, KINDS[value] ?? value]] : [];
  if (!options.length && !value) return null;
  return html`<${Select} label=${label} value=${value} options=${[["", any], ...missing, ...options]}
    onChange=${(chosen) => refilter({ [name]: chosen })} />`;
}

const Day = ({ label, name }) => html`
  <label class="field"><span>${label}</span>
    <input type="date" value=${state.filter[name] ?? ""}
      onChange=${(event) => refilter({ [name]: event.target.value })} />
  </label>`;

function Filters({ dated }) {
  const { folders, kinds, reasons } = state.data.facets;
  const [open, setOpen] = useState(false);
  const active = Object.entries(state.filter).filter(([name, value]) => value && name !== "search").length;
  const submit = (event) => {
    event.preventDefault();
    focusFirstItem();
  };
  return html`
    <form class="filters ${open ? "open" : ""}" role="search" onSubmit=${submit}>
      <label class="field search"><span>Search</span>
        <input type="search" aria-keyshortcuts="/" placeholder="Name or folder" value=${state.filter.search ?? ""}
          onInput=${(event) => refilter({ search: event.target.value })} />
      </label>
      <button hidden />
      <${Button} class="narrow-only" aria-expanded=${open}
        onClick=${() => setOpen(!open)}>Filters${active ? ` (${active})` : ""}<//>
      <div class="facets">
        <${Facet} label="Folder" name="folder" any="All folders"
          options=${folders.map((each) => [each.path, each.label])} />
        <${Facet} label="Kind" name="kind" any="Any kind" options=${kinds.map((kind) => [kind, KINDS[kind]])} />
        <${Facet} label="Reason" name="reason" any="Any reason" options=${reasons.map((reason) => [reason, reason])} />
        <${Day} label="${dated} from" name="since" />
        <${Day} label="${dated} until" name="until" />
        <${Select} label="Sort" value=${state.window.sort} options=${SORTS}
          onChange=${(sort) => go({ window: { sort } }, true)} />
      </div>
    </form>`;
}

const isSelected = (id) => state.selection.all !== state.selection.ids.includes(id);

function select(ids, on) {
  const { all, ids: listed } = state.selection;
  const others = listed.filter((id) => !ids.includes(id));
  update({ selection: { all, ids: on !== all ? [...others, ...ids] : others } });
}

// After an action on one item, which has left the list.
export const forget = (id) =>
  update({ selection: { ...state.selection, ids: state.selection.ids.filter((each) => each !== id) } });
export const selectNothing = () => update({ selection: NOTHING_SELECTED });

function SelectionBar({ actions }) {
  const { items, total } = state.data;
  const { all, ids } = state.selection;
  const chosen = all ? Math.max(0, total - ids.length) : ids.length;
  const here = items.map((item) => item.id);
  const wholePage = here.length > 0 && here.every(isSelected);
  return html`
    <div class="selection ${chosen ? "active" : ""}">
      <${Check} label="Select this page" shortcut="A" checked=${wholePage}
        indeterminate=${!wholePage && here.some(isSelected)} onChange=${(on) => select(here, on)}>
        <span aria-live="polite">${chosen ? `${number(chosen)} selected` : "Select this page"}</span>
      <//>
      ${chosen < total && total > 1 && html`
        <${Button} class="quiet" onClick=${() => update({ selection: { all: true, ids: [] } })}>
          Select all ${number(total)}${isFiltered() && " that match"}
        <//>`}
      ${chosen > 0 && html`
        <${Button} class="quiet" aria-label="Select none"
          onClick=${selectNothing}>None<//><div class="actions">${actions}</div>`}
    </div>`;
}

function Pager() {
  const { before, beyond, total, items, after, until } = state.data;
  const turn = async (ends) => {
    await go({ window: { sort: state.window.sort, ...ends } });
    scrollTo(0, 0);
    focusFirstItem();
  };
  if (!before && !beyond) return null;
  return html`
    <nav class="pager" aria-label="Pages">
      <${Button} id="previous-page" disabled=${!before}
        onClick=${() => turn({ until: after, backwards: true })}>Previous<//>
      <span class="muted">
        ${items.length ? `${number(before + 1)}–${number(before + items.length)} of ${number(total)}`
          : `${number(total)} left`}</span>
      <${Button} id="next-page" class=${items.length ? "" : "primary"} disabled=${!beyond}
        onClick=${() => turn({ after: until })}>Next<//>
    </nav>`;
}

// One thing in a list. It takes the focus, and the keys act on it.
export const Item = ({ id, label, head, children, class: kind = "" }) => html`
  <article class="panel item ${kind} ${isSelected(id) ? "selected" : ""}" data-item=${id} tabindex="-1"
    aria-label=${label}>
    <header>
      <${Check} label="Select ${label}" shortcut="X" checked=${isSelected(id)} onChange=${(on) => select([id], on)} />
      ${head}
    </header>
    ${children}
  </article>`;

export function List({ dated, empty, actions, class: kind = "", children }) {
  const { all, total, items, reading } = state.data;
  if (!all && !isFiltered()) return html`<p class="empty">${empty}</p>`;
  return html`
    <${Filters} dated=${dated} />
    ${reading && html`<${Progress} ...${reading} />`}
    ${total > 0 && html`<${SelectionBar} actions=${actions} />`}
    <div class="items ${kind}">${children}</div>
    ${!total && html`<p class="empty">Nothing matches. <${Button} onClick=${clearFilter}>Clear the filters<//></p>`}
    ${total > 0 && !items.length && html`<p class="empty">All that was on this page is dealt with.</p>`}
    <${Pager} />`;
}
