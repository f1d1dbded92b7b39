// The small components that every section uses.

import { html, useLayoutEffect, useRef } from "./vendor/htm-preact.js";
import { Icon } from "./icons.js";
import { capital, number, plain } from "./words.js";

// A long path or name wraps at its slashes and underscores.
export const breakable = (text) => text.split(/(?<=[/_])/).flatMap((part) => [part, html`<wbr />`]);

export const Badge = ({ tone = "", children }) => html`<span class="badge ${tone}">${children}</span>`;

// `shortcut` is the key that presses it while its item has the focus; see keyboard.js.
export const Button = ({ shortcut, icon, title, children, ...rest }) => html`
  <button type="button" aria-keyshortcuts=${shortcut}
    title=${[title, shortcut && `Key: ${shortcut.split(" ")[0]}`].filter(Boolean).join(". ") || null} ...${rest}>
    ${icon && html`<${Icon} name=${icon} />`}${children}
  </button>`;

export const IconButton = ({ label, class: kind = "", ...rest }) =>
  html`<${Button} class="round ${kind}" aria-label=${label} title=${label} ...${rest} />`;

export const Empty = ({ icon, title, children }) => html`
  <div class="empty"><${Icon} name=${icon} /><strong>${title}</strong>${children && html`<p>${children}</p>`}</div>`;

export const Check = ({ label, children, shortcut, onChange, class: kind = "", ...rest }) => html`
  <label class="check ${kind}">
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
