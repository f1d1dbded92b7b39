"""Reasons, events and a picture's tags in the page's words."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from dedupd.daemon.event_log import Event, details_of
from dedupd.daemon.planners.purging import Trouble
from dedupd.daemon.planners.review.health import Finding, KeeperFault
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


class Advice(NamedTuple):
    """A trouble in words."""

    heading: str
    what: str
    remedy: str


ADVICE: dict[Finding, Advice] = {
    **{each: Advice(each.heading, each.what, each.remedy) for each in Trouble},
    KeeperFault.EMPTIED: Advice(
        "Keeper is empty",
        "The keeper is now an empty file, so the quarantine may have the only copy.",
        "Restore it, and then delete the empty file.",
    ),
    KeeperFault.CHANGED: Advice(
        "Keeper changed",
        "The keeper was edited or overwritten, so the quarantine may have the only copy.",
        "Restore it, unless you meant to change the keeper.",
    ),
    KeeperFault.UNRELIABLE: Advice(
        "Keeper not safe",
        "The keeper is damaged, is in a place where files do not last, or is no second copy.",
        "Restore the file from the quarantine. dedupd check says what is wrong.",
    ),
}


def label_of(kind: Kind, is_likely: bool) -> str:
    return "Likely copy" if is_likely else _KINDS[kind]


def worded(reason: Reason, short: Short) -> str:
    match reason:
        case RefusedError():
            return worded(reason.objection, short)
        case Objection():
            details = tuple(short(each) if each[:1] == "/" else each for each in reason.details)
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
