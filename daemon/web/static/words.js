// Figures and names as people read them.

// A file's name cannot break a line or reverse the text around it.
export function plain(text) {
  const escape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(/[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069]/gu, escape);
}

export const number = (value) => value.toLocaleString("en");
export const count = (value, noun, plural = `${noun}s`) => `${number(value)} ${value === 1 ? noun : plural}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sentence = (text) => plain(capital(text)).replace(/\.?$/, ".");

const DATE = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "short" });

// Takes seconds since 1970, or an ISO time.
export function when(time) {
  const date = new Date(typeof time === "number" ? time * 1000 : time);
  return isNaN(date) ? "an unknown time" : DATE.format(date).replace(/\s(?=[AP]M)/i, "\u00a0");
}

export function size(bytes) {
  const step = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes * 1.0005)) / 3));
  return `${(bytes / 1000 ** step).toFixed(step > 1 ? 1 : 0)}\u00a0${["bytes", "kB", "MB", "GB", "TB"][step]}`;
}

export const dimensions = (file) => (file.width ? `${file.width}\u00a0×\u00a0${file.height}` : "");

export function facts(file) {
  const format = file.format !== "UNKNOWN" && file.format;
  return [format, dimensions(file), file.bytes && size(file.bytes)].filter(Boolean).join(" · ");
}

export const KINDS = { exact: "Same bytes", pixel: "Same pixels", copy: "Same picture", similar: "Similar" };
