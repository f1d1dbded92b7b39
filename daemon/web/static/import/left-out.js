// What the import leaves on the sources, by kind.

import { html } from "../vendor/htm-preact.js";
import { Icon } from "../icons.js";
import { Button, Check, Empty } from "../parts.js";
import { count } from "../words.js";
import { List } from "./lists.js";
import { addressOf, change, place } from "./state.js";

const KINDS = {
  other: ["No picture or video", "Documents and all other files. To copy them, run the command again with --rest."],
  new: ["New", "The library has no copy of these."],
  better: ["Better than the library's", "The library's copy is poorer or damaged."],
  adds: ["With more tags or related files", "The library has the picture, but not all that belongs to it."],
  elsewhere: ["With a copy only outside the library", "That copy does not count."],
  failed: ["Cannot be copied", "dedupd met an error with these."],
  unreadable: ["Unreadable", "These could not be read or decoded."],
  private: ["Private", "These were hidden, or in a locked folder."],
  deleted: ["Deleted", "These are in a trash, or their program says that they were deleted."],
  cloud: ["Only in the cloud", "Download them, and run the command again."],
  system: ["Of a system or a program", "That is a guess, so look through them."],
  likely: ["Most likely re-encodes", "Another video is taken in their place. That they are copies is not proven."],
};
const CAN_BE_TAKEN = ["private", "deleted", "system"];

const withCode = (text) => text.split("`").map((part, turn) => (turn % 2 ? html`<code>${part}</code>` : part));

export const showPrivate = (shown) => change("private", { shown });

function take(now, kind, ticked) {
  now.include = ticked ? [...now.include, kind] : now.include.filter((each) => each !== kind);
  change(`kinds/${kind}`, { ticked });
}

function Kind({ now, kind }) {
  const [title, words] = KINDS[kind];
  const [left, ignored] = [now.left[kind] ?? 0, now.ignored[kind] ?? 0];
  const isChoice = now.stage === "choosing" && CAN_BE_TAKEN.includes(kind);
  const isTaken = isChoice && now.include.includes(kind);
  if (!(left || ignored || isTaken)) return null;
  const isVeiled = kind === "private" && !now.private.shown;
  const see = async () => {
    if (isVeiled) await showPrivate(true);
    location.assign(addressOf({ name: `left-${kind}` }));
  };
  return html`
    <li class="kind" data-item>
      <div class="caption">
        <strong class="name">${title}${left > 0 && `: ${count(left, "file")}`}</strong>
        <span class="muted">${withCode(now.verdict?.remedies[kind] ?? words)}</span>
        ${ignored > 0 && !isTaken && html`<span class="muted">You gave up ${count(ignored, "file")} with --ignore.</span>`}
      </div>
      <div class="actions">
        ${isChoice && html`
          <${Check} label="Import the pictures: ${title}" checked=${isTaken} onChange=${(ticked) => take(now, kind, ticked)}>
            Import the pictures
          <//>`}
        <${Button} disabled=${!left} aria-label="Show: ${title}" onClick=${see}>Show<//>
      </div>
    </li>`;
}

export function LeftOut({ now }) {
  const kind = place().name.replace(/^left-/, "");
  if (Object.hasOwn(KINDS, kind) && place().name !== kind) {
    return html`
      <a class="up" href=${addressOf({ name: "left" })}><${Icon} name="previous" />All that is left out</a>
      <h2>${KINDS[kind][0]}</h2>
      <${List} />`;
  }
  const isEmpty = !(Object.keys(now.left).length + Object.keys(now.ignored).length + now.include.length);
  const title = now.has_excluded ? "Only what you excluded or unticked is left out" : "Nothing is left out";
  if (isEmpty) return html`<${Empty} icon="done" title=${title} />`;
  return html`<ul class="rows panel">${Object.keys(KINDS).map((each) => html`<${Kind} key=${each} now=${now} kind=${each} />`)}</ul>`;
}
