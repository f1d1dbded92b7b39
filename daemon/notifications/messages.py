"""Put a run of events into one message. However long the run, only a few are kept and named."""

import os
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from dedupd.daemon.event_log import Event
from dedupd.daemon.system import text

_LONGEST_PATH = 200


class Message(NamedTuple):
    """Plain text, never markup."""

    title: str
    body: str
    is_trouble: bool


def is_news(event: Event) -> bool:
    """What a command did, its user has seen."""
    return event["event"] in ("quarantined", "restored") and event.get("by") == "daemon"


def is_trouble(event: Event) -> bool:
    return event["event"] in ("offline", "missing", "warning", "damaged", "gone")


@dataclass
class Digest:
    """The events that are yet to be told."""

    most_named: int
    counts: Counter[str] = field(default_factory=Counter)
    named: list[Event] = field(default_factory=list)

    def add(self, event: Event) -> None:
        self.counts[event["event"]] += 1
        if len(self.named) < self.most_named:
            self.named.append(event)

    def followed_by(self, later: "Digest") -> "Digest":
        named = (self.named + later.named)[: self.most_named]
        return Digest(self.most_named, self.counts + later.counts, named)

    def message(self) -> Message:
        lines = [text.printable(_line(event)) for event in self.named]
        if more := self.counts.total() - len(self.named):
            lines.append(f"and {more:,} more; `dedupd log` lists them")
        if damaged := self.counts["damaged"]:
            lines.append("To see whether there is a good copy, run: dedupd damaged")
            if damaged == self.counts.total():
                title = f"dedupd found {text.count(damaged, 'damaged file')}"
                return Message(title, "\n".join(lines), True)
        if (gone := self.counts["gone"]) == self.counts.total():
            lines.append("If you did not delete them, look in the trash or in your backup.")
            title = f"{text.count(gone, 'picture')} disappeared from your library"
            return Message(title, "\n".join(lines), True)
        if any(map(is_trouble, self.named)):
            return Message("dedupd needs attention", "\n".join(lines), True)
        held, restored = self.counts["quarantined"], self.counts["restored"]
        done = [f"quarantined {text.count(held, 'duplicate')}"] if held else []
        done += [f"put back {text.count(restored, 'file')}"] if restored else []
        if held:
            ids = {event["id"] for event in self.named}
            which = ids.pop() if len(ids) == 1 and not more else "FILE or FOLDER"
            lines.append(f"Nothing was deleted. To get it back: dedupd restore {which}")
            lines.append("If you put copies there on purpose: dedupd keep FOLDER")
        return Message(f"dedupd {' and '.join(done)}", "\n".join(lines), False)


def _line(event: Event) -> str:
    path = _short(event["path"])
    match event["event"]:
        case "quarantined":
            return f"{path} is a copy of {_short(event['keeper'])}, which stays"
        case "restored":
            return f"{path} is back: {event.get('reason', 'the copy that was kept is gone')}"
        case "offline":
            return f"{path} is offline: {event['reason']}"
        case "damaged":
            return f"{path} is damaged: {event['reason']}"
        case "gone":
            return f"{path} is gone, and {event['reason']}"
        case "missing":
            return f"{path} is gone from the quarantine: {event['reason']}"
    return f"{path}: {event['reason']}"


def _short(path: str) -> str:
    if len(path) <= _LONGEST_PATH:
        return path
    return f"{path[: _LONGEST_PATH // 2]}…{os.sep}{os.path.basename(path)}"
