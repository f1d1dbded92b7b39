// One file as a thumbnail and its facts.

import { el, plain, size, when } from "./dom.js";

export const nameOf = (file) => plain(file.path.slice(file.path.lastIndexOf("/") + 1));
export const canShow = (file) => file.available && file.width > 0;

export function mark(region) {
  if (!region) return null;
  const [left, top, right, bottom] = region.map((share) => share * 100);
  const box = el("span.region", { title: "They differ most here" });
  const place = { left: (left + right) / 2, top: (top + bottom) / 2, width: right - left, height: bottom - top };
  for (const [edge, share] of Object.entries(place)) box.style[edge] = `${share}%`;
  return box;
}

export function thumbnail(file, region) {
  const absent = (words) => el("span.muted", {}, words);
  if (!canShow(file)) return el("div.thumb", {}, absent(file.available ? file.format : "Not available"));
  const image = el("img", { loading: "lazy", alt: "" });
  image.src = `page/pictures/${file.id}?side=480&v=${file.version ?? Date.now()}`;
  const frame = el("span.frame", {}, image, mark(region));
  frame.style.setProperty("--shape", file.width / file.height);
  image.onerror = () => frame.replaceWith(absent("No preview"));
  return el("div.thumb", {}, frame);
}

export function facts(file) {
  const dimensions = file.width && `${file.width} × ${file.height}`;
  return [file.format, dimensions, file.bytes && size(file.bytes)].filter(Boolean).join(" · ");
}

export function card(file, heading, region, ...more) {
  const folder = plain(file.path.slice(0, file.path.lastIndexOf("/") + 1));
  const caption = el(
    "figcaption",
    {},
    heading,
    el("strong.name", {}, nameOf(file)),
    el("span.folder", {}, folder.split(/(?<=\/)/).flatMap((step) => [step, el("wbr")])),
    el("span", {}, facts(file)),
    file.modified && el("span.muted", {}, `Modified ${when(file.modified)}`),
    ...more,
  );
  return el("figure.card", {}, thumbnail(file, region), caption);
}

export const badge = (words, style = words) => el(`span.badge.${style.replace(/\W/g, "-")}`, {}, words);
