"""The terminal's sentences, and a picture's tags, as the page words them."""

import re
from collections.abc import Callable
from functools import lru_cache

from dedupd.daemon.present.summary import shortener

_TERMINAL_ADVICE = "; name that folder to clean it"  # the page has a button for it
_FRACTION = re.compile(r"(?<![^ ])(-?\d{1,12})/([1-9]\d{0,11})(?![^ ,])")
_MEASURES = re.compile(
    r"(Value|Resolution|Ratio|Length|Distance|Index|Energy|Altitude|Direction|Bearing|Speed|Error"
    r"|DOP|Track|Gamma|Pixel|Specification|LensInfo)$"
)
_UNITS = {"FNumber": "f/{}", "ExposureTime": "{} s", "FocalLength": "{} mm"}
# Its fields come in the order of their names: Fired, Function, Mode, RedEyeMode and Return.
_FLASH = re.compile(r"(True|False), (?:True|False), ([0-3]), (?:True|False), [0-3]")
_FLASH_MODES = "", ", forced on", ", off", ", auto"


@lru_cache(maxsize=4)
def rewording(*roots: str) -> Callable[[str], str]:
    """Gives a sentence with each path in it from its root, as the lists show paths."""
    short = shortener(list(roots))
    starts = {root + "/": short(root + "/x").removesuffix("x") for root in roots}
    any_root = "|".join(map(re.escape, sorted(starts, key=len, reverse=True)))
    pattern = re.compile(rf"(?<!\S)(?:{any_root})")

    def reworded(words: str) -> str:
        words = words.replace(_TERMINAL_ADVICE, "")
        return pattern.sub(lambda found: starts.get(found[0], found[0]), words)

    return reworded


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
