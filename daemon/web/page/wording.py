"""Reasons, events and a picture's tags in the page's words."""

import os
import re
from collections.abc import Callable
from dataclasses import replace

from dedupd.daemon.engine.held_status import Trouble
from dedupd.daemon.event_log import Event, details_of
from dedupd.daemon.planners.review.proposals import Reason, Spared
from dedupd.daemon.policy.objections import Objection, RefusedError, Why
from dedupd.daemon.system import text
from dedupd.index.comparison import Kind

Short = Callable[[str], str]  # gives a path from its root

_KINDS = {
    Kind.EXACT: "Identical file",
    Kind.PIXEL: "Same pixels",
    Kind.COPY: "Same picture",
    Kind.SIMILAR: "Similar",
}
# The terminal tells people which option to give here. The page has a button instead.
_OBJECTIONS = {
    Why.ALBUM: "its folder looks like an album",
    Why.WORK_TREE: "it is part of the project in {}",
    Why.IN_STORE: "it is in {}, which {} manages",
}
_SPARED = {
    Spared.MADE_KEEPER: "you have made it the keeper",
    Spared.UNTICKED: "you have unticked it",
}
_PATHS_IN_EVENTS = {"companion_of": "Together with {}", "keeper": "Keeper: {}", "source": "From {}"}
_FRACTION = re.compile(r"(?<![^ ])(-?\d{1,12})/([1-9]\d{0,11})(?![^ ,])")
_MEASURES = re.compile(
    r"(Value|Resolution|Ratio|Length|Distance|Index|Energy|Altitude|Direction|Bearing|Speed|Error"
    r"|DOP|Track|Gamma|Pixel|Specification|LensInfo)$"
)
_UNITS = {"FNumber": "f/{}", "ExposureTime": "{} s", "FocalLength": "{} mm"}
# Its fields come in the order of their names: Fired, Function, Mode, RedEyeMode and Return.
_FLASH = re.compile(r"(True|False), (?:True|False), ([0-3]), (?:True|False), [0-3]")
_FLASH_MODES = "", ", forced on", ", off", ", auto"


def label_of(kind: Kind, is_likely: bool) -> str:
    return "Likely copy" if is_likely else _KINDS[kind]


def worded(reason: Reason, short: Short) -> str:
    match reason:
        case RefusedError():
            return worded(reason.objection, short)
        case Objection():
            details = tuple(short(each) if os.path.isabs(each) else each for each in reason.details)
            ours = _OBJECTIONS.get(reason.why)
            return ours.format(*details) if ours else str(replace(reason, details=details))
        case Trouble():
            return reason.what
        case Spared():
            return _SPARED[reason]
        case OSError(filename=str(path), strerror=str(cause)):
            return f"{short(path)}: {cause}"
        case _:
            return text.cause(reason)


def about_event(event: Event, short: Short) -> str:
    if event["event"] == "kept" and (match := event.get("keeper")):
        return f"Compared with {short(str(match))}: {event.get('reason')}"
    for field, sentence in _PATHS_IN_EVENTS.items():
        if path := event.get(field):
            return sentence.format(short(str(path)))
    return details_of(event)


def readable(label: str, ours: str, theirs: str) -> tuple[str, str]:
    """One tag of two files. They stay as they are where rounding would hide a difference."""
    a, b = _readable(label, ours), _readable(label, theirs)
    return (ours, theirs) if a == b and ours != theirs else (a, b)


def _readable(label: str, value: str) -> str:
    if label == "Flash" and (flash := _FLASH.fullmatch(value)):
        return ("fired" if flash[1] == "True" else "did not fire") + _FLASH_MODES[int(flash[2])]
    if not (label in _UNITS or _MEASURES.search(label)):
        return value

    def number(fraction: re.Match[str]) -> str:
        exact = int(fraction[1]) / int(fraction[2])
        if label == "ExposureTime" and 0 < exact <= 1 / 4:
            return f"1/{1 / exact:.0f}"
        return f"{exact:.3f}".rstrip("0").rstrip(".")

    rounded = _FRACTION.sub(number, value)
    return _UNITS.get(label, "{}").format(rounded) if _FRACTION.fullmatch(value) else rounded
