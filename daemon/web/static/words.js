// Figures and names as people read them.

// A file's name cannot break a line or reverse the text around it.
export function plain(text) {
  const escape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(/[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069]/gu, escape);
}

export const number = (value) => value.toLocaleString("en");
export const count = (value, noun, plural = `${noun}s`) => `${number(value)} ${value === 1 ? noun : plural}`;
export const capital = (text) => text.replace(/^(?!dedupd)./, (first) => first.toUpperCase());
export const sentence = (text) => plain(capital(text)).replace(/(?<![.?])$/, ".");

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

export const isVideo = (file) => file.format === "VIDEO";

export function length(seconds) {
  const whole = Math.round(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const two = (value) => String(value).padStart(2, "0");
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

export const formatOf = (file) => ({ UNKNOWN: "", VIDEO: "Video" })[file.format] ?? file.format ?? "";
export const facts = (file) =>
  [formatOf(file), dimensions(file), file.bytes >= 0 && size(file.bytes)].filter(Boolean).join(" · ");
export const pathOf = (file) => plain([file.folder.label, file.name].filter(Boolean).join("/"));

export const KINDS = { exact: "Identical file", pixel: "Same pixels", copy: "Same picture", similar: "Similar" };

// What a plan takes from one folder.
export function aboutFolder({ label, files, staying, replaced, keepers_in: places }) {
  const copies = files - replaced;
  const all = files + staying;
  const these = copies < all ? `${number(copies)} of its ${count(all, "file")}` : `All ${count(all, "file")}`;
  const elsewhere =
    places.length > 2 ? `${places[0]} and ${count(places.length - 1, "other folder")}` : places.join(" and ");
  const where = elsewhere === label ? "in this folder twice" : `also in ${plain(elsewhere)}`;
  return [
    copies > 0 && `${all === 1 ? "Its only file" : these} ${copies === 1 ? "is" : "are"} ${where}.`,
    replaced > 0 && `${count(replaced, "file")} will be replaced by a better version.`,
    staying > 0 ? `${count(staying, "file")} will stay.` : !replaced && "No file will be left in it.",
  ].filter(Boolean).join(" ");
}

// What Undo would undo.
export function undoable({ command, moved, added }) {
  if (command === "healing") return `the healing of ${count(moved || added, "file")}`;
  if (!moved) return `the ${command === "import" ? "import" : "adding"} of ${count(added, "file")}`;
  return `the quarantine of ${count(moved, "picture")}${added ? ` and the adding of ${count(added, "file")}` : ""}`;
}
