// The small components that every section uses.

import { html, useLayoutEffect, useRef, useState } from "./vendor/htm-preact.js";
import { refilter, state } from "./store.js";
import { capital, facts, number, plain, size } from "./words.js";

export const canShow = (file) => file.available && file.width > 0;

// A long path or name wraps at its slashes and underscores.
export const breakable = (text) => text.split(/(?<=[/_])/).flatMap((part) => [part, html`<wbr />`]);

export const Badge = ({ tone = "", children }) => html`<span class="badge ${tone}">${children}</span>`;

// `shortcut` is the key that presses it while its item has the focus; see keyboard.js.
export const Button = ({ shortcut, children, ...rest }) =>
  html`<button type="button" aria-keyshortcuts=${shortcut} title=${shortcut && `Key: ${shortcut}`}
    ...${rest}>${children}</button>`;

export const Check = ({ label, children, shortcut, onChange, ...rest }) => html`
  <label class="check">
    <input type="checkbox" aria-label=${label} aria-keyshortcuts=${shortcut}
      onChange=${(event) => onChange(event.target.checked)} ...${rest} />
    ${children}
  </label>`;

export const Select = ({ label, value = "", options, onChange }) => html`
  <label class="field">
    <span>${label}</span>
    <select aria-label=${label} value=${value} onChange=${(event) => onChange(event.target.value)}>
      ${options.map(([key, words]) => html`<option key=${key} value=${key}>${plain(words)}</option>`)}
    </select>
  </label>`;

export function Progress({ doing, done, total, children }) {
  const words = capital(doing) + (total ? `: ${number(done)} of ${number(total)}` : "…");
  return html`
    <div class="progress">
      <label>${words}${total ? html`<progress key="known" max=${total} value=${done} />` : html`
        <progress key="unknown" />`}</label>
      ${children}
    </div>`;
}

export function Region({ region }) {
  if (!region) return null;
  const [left, top, right, bottom] = region.map((share) => share * 100);
  const style = {
    left: `${(left + right) / 2}%`,
    top: `${(top + bottom) / 2}%`,
    width: `${right - left}%`,
    height: `${bottom - top}%`,
  };
  return html`<span class="region" title="They differ most here" style=${style} />`;
}

export function Thumb({ file, region }) {
  const address = `page/pictures/${file.id}?side=480&v=${file.version}`;
  const [failed, setFailed] = useState("");
  if (!canShow(file) || failed === address) {
    const words = !file.available ? "Not available" : file.format === "VIDEO" ? "Video" : "No preview";
    return html`<div class="thumb muted">${words}</div>`;
  }
  return html`
    <div class="thumb">
      <span class="frame" style=${{ "--shape": String(file.width / file.height) }}>
        <img key=${address} src=${address} alt="" loading="lazy" onError=${() => setFailed(address)} />
        <${Region} region=${region} />
      </span>
    </div>`;
}

// In a list, a click on a folder shows only what is in it.
function Folder({ folder }) {
  const label = plain(folder.label);
  if (!state.data?.items) return html`<span class="muted">${label}</span>`;
  return html`<button type="button" class="folder" tabindex="-1" title="Show only this folder"
    onClick=${() => refilter({ folder: folder.path })}>${breakable(label)}</button>`;
}

export const Card = ({ file, badges, region, tone = "", children, controls }) => html`
  <div class="card ${tone}">
    <${Thumb} file=${file} region=${region} />
    <div class="about">
      ${badges && html`<div class="badges">${badges}</div>`}
      <strong title=${plain(file.path)}>${breakable(plain(file.name))}</strong>
      ${file.folder.path && html`<${Folder} folder=${file.folder} />`}
      <span class="muted">${facts(file)}</span>
      ${file.companions?.map((each) => html`
        <span class="companion">with <strong>${plain(each.name)}</strong> ${size(each.bytes)}${each.only && html`
          <span class="bad">, the only one</span>`}</span>`)}
      ${children}
    </div>
    ${controls && html`<div class="controls">${controls}</div>`}
  </div>`;

export function Dialog({ kind = "", title, onClose, children, ...rest }) {
  const element = useRef();
  const closed = () => element.current && !element.current.open && onClose();
  const cancelled = (event) => {
    if (!event.cancelable) return; // it closes, and `closed` hears of that
    event.preventDefault();
    onClose();
  };
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog.showModal();
    return () => {
      element.current = null;
      dialog.close();
    };
  }, []);
  return html`<dialog ref=${element} class=${kind} aria-label=${title} onCancel=${cancelled} onClose=${closed}
    ...${rest}>${children}</dialog>`;
}
