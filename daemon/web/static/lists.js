// What every list has: filters, a selection that spans pages, and the pages themselves.

import { html, useState } from "./vendor/htm-preact.js";
import { focusFirstItem } from "./keyboard.js";
import { Button, Check, Empty, Progress, Select } from "./parts.js";
import { allThatMatch, complain, go, refilter, state, turnPage, update } from "./store.js";
import { KINDS, number, plain } from "./words.js";

const SORTS = [
  ["newest", "Newest first"],
  ["oldest", "Oldest first"],
  ["largest", "Largest first"],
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
    onChange=${(chosen) => refilter({ [name]: chosen, ...(name === "folder" && { subfolders: undefined }) })} />`;
}

const Day = ({ label, name }) => html`
  <label class="field"><span>${label}</span>
    <input type="date" value=${state.filter[name] ?? ""}
      onChange=${(event) => refilter({ [name]: event.target.value })} />
  </label>`;

export const Chip = ({ words, onRemove }) => html`
  <${Button} class="chip" title="Remove" onClick=${onRemove}>${words} <span aria-hidden="true">×</span><//>`;

// Each filter that is in force, so that it is in sight while its field is not.
function Chips() {
  const { folder, subfolders = true, kind, reason, since, until } = state.filter;
  const label = state.data.facets.folders.find((each) => each.path === folder)?.label ?? folder?.split(/[\\/]/).at(-1);
  const words = {
    folder: folder && `${subfolders ? "In" : "Directly in"} ${label}`,
    kind: KINDS[kind],
    reason,
    since: since && `From ${since}`,
    until: until && `Until ${until}`,
  };
  return Object.keys(words).filter((name) => words[name]).map((name) => html`
    <${Chip} key=${name} words=${plain(words[name])} onRemove=${() => refilter({ [name]: "" })} />`);
}

function Filters({ dated }) {
  const { folders, kinds, reasons } = state.data.facets;
  const [open, setOpen] = useState(false);
  const submit = (event) => {
    event.preventDefault();
    focusFirstItem();
  };
  return html`
    <form class="filters" role="search" onSubmit=${submit}>
      <input type="search" aria-label="Search" aria-keyshortcuts="/" placeholder="Search"
        value=${state.filter.search ?? ""} onInput=${(event) => refilter({ search: event.target.value })} />
      <button hidden />
      <${Button} icon="filter" aria-expanded=${String(open)} onClick=${() => setOpen(!open)}>Filter and sort<//>
      <${Chips} />
      ${open && html`
        <div class="facets">
          <${Facet} label="Folder" name="folder" any="All folders"
            options=${folders.map((each) => [each.path, each.label])} />
          <${Facet} label="Kind" name="kind" any="Any kind" options=${kinds.map((kind) => [kind, KINDS[kind]])} />
          <${Facet} label="Reason" name="reason" any="Any reason" options=${reasons.map((each) => [each, each])} />
          <${Day} label="${dated} from" name="since" />
          <${Day} label="${dated} until" name="until" />
          <${Select} label="Sort" value=${state.window.sort} options=${SORTS}
            onChange=${(sort) => go({ window: { sort } }, true)} />
        </div>`}
    </form>`;
}

const asShown = (item) => item.as_shown ?? item.id;
export const selected = () => ({ ids: [...state.selection.values()] });
const isSelected = (item) => state.selection.has(item.id);

function select(items, on) {
  const selection = new Map(state.selection);
  for (const item of items) {
    if (on) selection.set(item.id, asShown(item));
    else selection.delete(item.id);
  }
  update({ selection });
}

function selectAll() {
  const { section, filter } = state;
  const take = (selection) => section === state.section && filter === state.filter && update({ selection });
  allThatMatch().then(take, complain);
}

function SelectionBar({ actions }) {
  const { items, total } = state.data;
  const chosen = state.selection.size;
  const wholePage = items.every(isSelected);
  return html`
    <div class="selection ${chosen ? "active" : ""}">
      <${Check} label="Select this page" shortcut="A" checked=${wholePage}
        indeterminate=${!wholePage && items.some(isSelected)} onChange=${(on) => select(items, on)}>
        <span aria-live="polite">${chosen ? `${number(chosen)} selected` : "Select this page"}</span>
      <//>
      <${Button} class="quiet all" disabled=${chosen >= total} onClick=${selectAll}>
        Select all ${number(total)}${isFiltered() && " that match"}<//>
      <fieldset class="actions" disabled=${!chosen}>
        <${Button} class="quiet" aria-label="Select none" onClick=${() => update({ selection: new Map() })}>None<//>
        ${actions}
      </fieldset>
    </div>`;
}

function Pager() {
  const { before, beyond, items } = state.data;
  const turn = (by) => async () => {
    await turnPage(by);
    scrollTo(0, 0);
    focusFirstItem();
  };
  if (!before && !beyond) return null;
  const counts = [before && `${number(before)} before`, `${number(items.length)} here`, beyond && `${number(beyond)} more`];
  return html`
    <nav class="pager" aria-label="Pages">
      <${Button} id="previous-page" disabled=${!before} onClick=${turn(-1)}>Previous<//>
      <span class="muted">${counts.filter(Boolean).join(" · ")}</span>
      <${Button} id="next-page" disabled=${!beyond} onClick=${turn(1)}>Next<//>
    </nav>`;
}

export const Selector = ({ item, label, ...rest }) => html`
  <${Check} label="Select ${label}" shortcut="X" checked=${isSelected(item)} onChange=${(on) => select([item], on)}
    ...${rest} />`;

// One thing in a list. It takes the focus, and the keys act on it.
export const Item = ({ item, label, class: kind = "", children, ...rest }) => html`
  <article class="item ${kind} ${isSelected(item) ? "selected" : ""}" data-item=${item.id} tabindex="-1"
    aria-label=${label} ...${rest}>${children}</article>`;

// Without `actions`, its items cannot be selected.
export function List({ dated, empty, actions, class: kind = "", children }) {
  const { all, total, reading, searching } = state.data;
  if (!all && !isFiltered()) return searching ? null : empty;
  return html`
    <${Filters} dated=${dated} />
    ${total > 0 && actions && html`<${SelectionBar} actions=${actions} />`}
    ${reading && html`<${Progress} ...${reading} />`}
    <div class="items ${kind}">${children}</div>
    ${!total && !searching && !reading && html`
      <${Empty} icon="find" title="Nothing matches."><${Button} onClick=${clearFilter}>Clear the filters<//><//>`}
    <${Pager} />`;
}
