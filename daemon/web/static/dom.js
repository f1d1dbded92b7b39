// Building the page, and talking to the server. Text only ever becomes text nodes.

export function el(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name);
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(properties)) {
    if (key.includes("-")) node.setAttribute(key, value);
    else node[key] = value;
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

export function button(label, onclick, style = "") {
  return el(style ? `button.${style}` : "button", { type: "button", onclick }, label);
}

export async function ask(path, body) {
  const isFile = body instanceof Blob;
  const options = body && {
    method: "POST",
    headers: { "X-Dedupd-Page": "1", ...(isFile ? {} : { "Content-Type": "application/json" }) },
    body: isFile ? body : JSON.stringify(body),
  };
  const response = await fetch(path, options).catch(() => {
    throw new Error("dedupd does not answer. Is it still running?");
  });
  if (response.status === 401) location.reload();
  const answer = await response.json().catch(() => ({}));
  if (response.ok) return answer;
  throw new Error(typeof answer.detail === "string" ? answer.detail : response.statusText);
}

let noticeTimer;

export function notify(message, failed = false) {
  const notice = document.getElementById("notice");
  const dismiss = () => notice.replaceChildren();
  const words = el("span", {}, plain(message));
  notice.replaceChildren(el(failed ? "p.failed" : "p", {}, words, failed && button("Close", dismiss)));
  clearTimeout(noticeTimer);
  if (!failed) noticeTimer = setTimeout(dismiss, 5000);
}

// Send a change, say how it went, and show the result.
export async function change(path, body, outcome) {
  const main = document.querySelector("main");
  main.inert = true;
  notify("Working…");
  try {
    const { done, failures } = await ask(path, body);
    const said = [done && `${count(done, "file")} ${outcome}.`, ...failures.slice(0, 3)];
    if (failures.length > 3) said.push(`And ${failures.length - 3} more.`);
    notify(said.filter(Boolean).join(" "), failures.length > 0);
  } catch (error) {
    notify(error.message, true);
  }
  main.inert = false;
  dispatchEvent(new Event("changed"));
}

export function modal(style, label, ...children) {
  const dialog = el(`dialog.${style}`, { "aria-label": label }, ...children);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function confirmed(question, explanation, verb) {
  const cancel = el("button", { autofocus: true }, "Cancel");
  const choices = el("form.actions", { method: "dialog" }, cancel, el("button.danger", { value: "yes" }, verb));
  const dialog = modal("question", question, el("h2", {}, question), el("p", {}, explanation), choices);
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")));
}

export function pager(section, { page, pages }) {
  if (pages < 2) return null;
  const link = (label, to) =>
    to < 1 || to > pages ? el("span.muted", {}, label) : el("a", { href: `#${section}/${to}` }, label);
  const jump = el("input", { type: "number", min: 1, max: pages, value: page, "aria-label": "Page" });
  jump.onchange = () => (location.hash = `#${section}/${jump.value}`);
  const where = el("span", {}, "Page ", jump, ` of ${pages.toLocaleString()}`);
  return el("nav.pager", { "aria-label": "Pages" }, link("← Previous", page - 1), where, link("Next →", page + 1));
}

// Control and direction characters in a name are shown, not obeyed.
export function plain(text) {
  const escape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(/[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069]/gu, escape);
}

export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
export const sentence = (text) => plain(text.charAt(0).toUpperCase() + text.slice(1)) + ".";
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export function size(bytes) {
  const step = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${(bytes / 1000 ** step).toFixed(step > 1 ? 1 : 0)}\u00a0${["bytes", "kB", "MB", "GB", "TB"][step]}`;
}
