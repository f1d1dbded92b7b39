"""Measure the frames of a burst, and say which one to keep."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from dedupd.daemon.engine.notes import time_taken
from dedupd.daemon.planners.review.bursts import Burst
from dedupd.daemon.policy import names, ranks
from dedupd.daemon.policy.files import File, Rules
from dedupd.index.errors import ChangedError, UnreadableError
from dedupd.index.jobs import Task, in_worker
from dedupd.index.records import Trait
from dedupd.index.work import index

# These are guesses. Noise and blocks raise the sharpness, so it decides only between like files.
_NEARLY_AS_LARGE, _MUCH_COARSER, _NEARLY_AS_SHARP, _AS_SHARP = 0.8, 1.5, 0.95, 0.99
_GREY_LEVELS, _MIDDLE_GREY = 4, 118.0
# Half a stop changes the brightness by this factor. Between such frames the measure of sharpness is
# off by up to a tenth where highlights are clipped. A blur of one pixel takes off a third.
_OTHER_EXPOSURE, _AS_SHARP_IN_OTHER_LIGHT = 1.17, 0.85
_BETTER = "it is the better file: the rest are smaller, coarser or damaged"
_ORIGINAL = "it looks like the original: "
_NAMED_AS_EDIT = _ORIGINAL + "another is named as its edit"


class FrameQuality(NamedTuple):
    """What only the file itself can tell of a frame."""

    sharpness: float = 0.0
    taken: str = ""
    is_grey: bool = False
    brightness: float = _MIDDLE_GREY


def frame_of(file: File) -> Task[FrameQuality]:
    size = file.stamp.size
    with suppress(UnreadableError, ChangedError, OSError):
        look = yield from in_worker(
            partial(index.datasets.frame_features.features_of, file.side), size
        )
        date = yield from time_taken(file)
        taken = "" if date.source.is_guess else str(replace(date.moment, zone=""))
        is_grey = bool(np.ptp(look.cells, axis=2).max() <= _GREY_LEVELS)
        return FrameQuality(look.sharpness, taken, is_grey, float(look.cells.mean()))
    return FrameQuality()


def in_time_order(burst: Burst, frames: Mapping[bytes, FrameQuality]) -> list[File]:
    """Those that do not say when they were taken come last. Ties stay in the order of names."""
    return sorted(
        burst, key=lambda f: frames.get(f.fingerprint.digest, FrameQuality()).taken or "~"
    )


def best_of(burst: Burst, frames: Mapping[bytes, FrameQuality], rules: Rules) -> tuple[File, str]:
    """The sharpest frame among the originals and the best files, and why in words."""
    frame = {file.path: frames.get(file.fingerprint.digest, FrameQuality()) for file in burst}
    files, why = _contenders(burst, frame)
    if len(files) == 1:
        return files[0], why
    sharpness = {file.path: frame[file.path].sharpness for file in files}
    most = max(sharpness.values())
    sharp = [file for file in files if sharpness[file.path] >= _AS_SHARP_IN_OTHER_LIGHT * most]
    levels = {file.path: frame[file.path].brightness for file in sharp}
    if max(levels.values()) > _OTHER_EXPOSURE * min(levels.values()):
        best = min(sharp, key=lambda file: abs(levels[file.path] - _MIDDLE_GREY))
        return best, "it is about as sharp as any, and the best exposed"

    # Of those that the eye cannot tell apart, one in the best place and under no copy's name.
    # Where only noise is between them, the oldest.
    def wanted(file: File) -> tuple[object, ...]:
        place, ours = (
            (ranks.rank(file.place, rules), names.is_copys_file(file.path)),
            sharpness[file.path],
        )
        age = file.stamp.mtime_ns, len(file.path), file.path
        return *place, -most if ours >= _AS_SHARP * most else -ours, *age

    best = min(
        (file for file in files if sharpness[file.path] >= _NEARLY_AS_SHARP * most), key=wanted
    )

    def is_sharper_than(others: Burst | list[File]) -> bool:
        rest = (frame[file.path].sharpness for file in others if file is not best)
        return max(rest) < _AS_SHARP * sharpness[best.path]

    if is_sharper_than(burst):
        return best, "it is the sharpest"
    if is_sharper_than(files):
        return best, "it is the sharpest of those that are not edited, smaller or coarser"
    return best, "it is about as sharp as any"


def _contenders(burst: Burst, frame: Mapping[str, FrameQuality]) -> tuple[list[File], str]:
    """Without the poorer files and those made from another, and what last ruled one out."""
    files, why = list(burst), ""

    def narrow(passes: Callable[[File], object], words: str) -> None:
        nonlocal files, why
        if 0 < len(left := list(filter(passes, files))) < len(files):
            files, why = left, words

    narrow(lambda f: Trait.DAMAGED not in f.fingerprint.traits, _BETTER)
    stems = {names.folded_stem(file.path) for file in files}
    narrow(lambda f: stems.isdisjoint(names.possible_originals(f.path)), _NAMED_AS_EDIT)
    most = max(file.fingerprint.pixels for file in files)
    narrow(lambda f: f.fingerprint.pixels >= _NEARLY_AS_LARGE * most, _BETTER)
    narrow(lambda f: not frame[f.path].is_grey, _ORIGINAL + "it alone is in colour")
    narrow(lambda f: frame[f.path].taken, _ORIGINAL + "it alone has the camera's date")
    finest = min((file.fingerprint.step for file in files if file.fingerprint.step), default=0)
    narrow(lambda f: f.fingerprint.step <= _MUCH_COARSER * finest, _BETTER)
    largest = max(file.fingerprint.pixels for file in files)
    narrow(lambda f: f.fingerprint.pixels == largest, _ORIGINAL + "it has the most pixels")
    return files, why
