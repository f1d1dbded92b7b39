"""Decode two videos side by side, and say whether they show the same throughout.

On five real clips, chat and cloud copies used up to 0.7 of each tolerance, and the faintest edits
that are noticed, such as a small watermark, used 1.2. benchmarks/README.md has other results.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dedupd.index.video import frames
from dedupd.index.video.movie import Movie

Floats = NDArray[np.float32]
Size = tuple[int, int]

_MOST_SIDE = 320  # pixels; frames are compared at this size, or at half the smaller video's
_CELL = 8  # pixels a side
LEEWAY_SECONDS = 0.25  # apps drop or repeat a few frames at the start
_LEVELS_A_SECOND = 0.2  # of two frames that fit as well, the nearer in time is the match
_MOST_FRAMES_IN_HAND = 256
_SECONDS_AVERAGED = 0.5
_SECONDS_TO_FIND_A_PART = 1.0


@dataclass(frozen=True, slots=True)
class _Tolerance:
    """How far a place may differ: so many levels, and a share of the contrast around it."""

    levels: float
    share: float

    def used(self, difference: Floats, contrast: Floats) -> float:
        return float((np.abs(difference) / (self.levels + self.share * contrast)).max())


_IN_ONE_FRAME = _Tolerance(levels=16, share=0.5)
_OVER_TIME = _Tolerance(levels=6, share=0.2)
_OF_DETAIL = _Tolerance(levels=3.5, share=0.45)
_BLEEDING_SHARE = 0.3  # of the contrast in brightness, which counts as contrast in colour too
_MAX_SHIFT_LEVELS = 2.0  # of the mean brightness, or of either colour
_MAX_CONTRAST_CHANGE, _MAX_COLOUR_CHANGE = 0.03, 0.12  # shares
_FLAT_LEVELS = 0.7  # allowed beside those shares, so that a flat or grey picture passes
_MOST_REPEATED_SHARE = 0.2  # of the moves; 24 frames that are padded to 30 give 0.25
_NOISE_LEVELS, _FEWEST_MOVES = 0.3, 10  # both are guesses
_MOST_JUMPING_SHARE, _BACK_SHARE = 0.15, 0.8  # so are these; two swapped frames go back a third
_MOST_STRAYS, _STRAY_LEVELS, _STRAY_OVER_MOTION = 2, 6.0, 1.5  # guesses, which can only keep a file
_MOST_FRAMES_OF_A_STUTTER = 15  # a longer standstill is a pause
_LEAST_MOTION_LEVELS = 16.0  # of some cell, since the first frame


class Shot(NamedTuple):
    """One frame, reduced."""

    time: float  # seconds since the first
    planes: NDArray[np.uint8]
    cells: Floats  # the brightness of each
    form: tuple[int, int, str]  # the size and the format in which it is stored
    until: float  # when it leaves the screen, as far as the file says


class Agreement(NamedTuple):
    """How two videos' pictures compare."""

    difference: str = ""  # the first that was found
    doubt: str = ""  # why a re-encode is not likely, although no difference was found
    lag: float = 0.0  # how many seconds later the other shows the same


def working_size(smaller: Size) -> Size:
    scale = min(0.5, _MOST_SIDE / max(smaller)) / _CELL
    width, height = (_CELL * max(2, round(side * scale)) for side in smaller)
    return width, height


def shots(movie: Movie, size: Size) -> Iterator[Shot]:
    shrinker, start, time = None, 0.0, 0.0
    for frame in frames.decoded(movie):
        if not shrinker:
            shrinker, start = frames.Shrinker(size, frames.turn_of(frame)), frame.time or 0.0
        # In an AVI, frames can come with each other's times.
        time = max(time, (frame.time or 0.0) - start)
        planes = shrinker.planes(frame)
        form = frame.width, frame.height, frame.format.name
        until = time + float(frame.duration * (frame.time_base or 0))
        yield Shot(time, planes, _pooled(planes[0].astype(np.float32), _CELL), form, until)


def _pooled(planes: Floats, side: int) -> Floats:
    """The means of squares. `side` is a power of two."""
    for _ in range(side.bit_length() - 1):
        planes = planes[..., ::2, :] + planes[..., 1::2, :]
        planes = planes[..., ::2] + planes[..., 1::2]
    return np.asarray(planes / (side * side), np.float32)


def _around(planes: Floats) -> Floats:
    """The mean of each two by two neighbours."""
    rows = planes[..., 1:, :] + planes[..., :-1, :]
    return np.asarray((rows[..., 1:] + rows[..., :-1]) / 4, np.float32)


def _gap(a: Shot, b: Shot) -> float:
    return float(np.sqrt(np.square(a.cells - b.cells).mean()))


def place_of_part(part: Iterator[Shot], whole: Iterator[Shot]) -> float:
    """The time in the whole at which the part most likely begins."""
    opening: list[Shot] = []
    for shot in part:
        if shot.time > _SECONDS_TO_FIND_A_PART or len(opening) == _MOST_FRAMES_IN_HAND:
            break
        opening.append(shot)
    if not opening:
        return 0.0
    # Its first frame alone fits many places if little moves, so a later one has to fit too.
    first, later = opening[0], opening[-1]
    starts, best = deque[tuple[float, float]](maxlen=_MOST_FRAMES_IN_HAND), (np.inf, 0.0)
    for shot in whole:
        starts.append((_gap(first, shot), shot.time))
        while starts and starts[0][1] + later.time <= shot.time + 0.01:
            gap, time = starts.popleft()
            best = min(best, (gap + _gap(later, shot), time))
    return best[1]


def agreement(ours: Iterator[Shot], theirs: Iterator[Shot], offset: float | None) -> Agreement:
    """Hold each of our frames against the closest of theirs from about the same time.

    With an `offset`, ours are only a part of theirs, which begins so many seconds into them.
    """
    window, tally = deque[Shot](maxlen=_MOST_FRAMES_IN_HAND), _Tally()
    our_repeats, their_repeats, strays = _Repeats(), _Repeats(), _Strays()
    theirs = map(their_repeats.counted, theirs)
    coming, time = next(theirs, None), 0.0
    for shot in map(our_repeats.counted, ours):
        time = shot.time + (offset or 0.0)
        while coming and (not window or coming.time <= time + LEEWAY_SECONDS):
            window.append(coming)
            coming = next(theirs, None)
        # A frame is on show until the next, however long that is.
        while len(window) > 1 and window[1].time < time - LEEWAY_SECONDS:
            window.popleft()
        if not window or (not coming and time > window[-1].until + 2 * LEEWAY_SECONDS):
            return Agreement("it goes on after the other has ended")
        gaps = [(_gap(shot, each), each) for each in window]
        _, match = min(gaps, key=lambda g: g[0] + _LEVELS_A_SECOND * abs(g[1].time - time))
        strays.add(shot, gaps)
        if difference := tally.add(shot, match):
            return Agreement(f"{difference} at {clock(shot.time)}")
    rest = chain([coming] if coming else [], theirs)
    if not tally.count or (
        offset is None and any(s.time > time + 2 * LEEWAY_SECONDS for s in rest)
    ):
        return Agreement("it ends before the other does")
    if their_repeats.share - our_repeats.share > _MOST_REPEATED_SHARE:
        return tally.result()._replace(doubt="the other shows many of its frames twice")
    if their_repeats.jumping - our_repeats.jumping > _MOST_JUMPING_SHARE:
        return tally.result()._replace(doubt="the other jitters or flickers")
    if strays.count > _MOST_STRAYS:
        return tally.result()._replace(doubt="some frames of the other show something else")
    return tally.result()


@dataclass(slots=True)
class _Repeats:
    """Counts the frames that stand still right after one that moved, or that jump back."""

    moves: int = 0
    repeats: int = 0
    jumps: int = 0
    _before: Shot | None = None
    _last: Shot | None = None
    _step: float = 0.0
    _frozen: int = 0  # frames so far, of a standstill that began suddenly

    @property
    def share(self) -> float:
        return self.repeats / max(self.moves, _FEWEST_MOVES)

    @property
    def jumping(self) -> float:
        return self.jumps / max(self.moves, _FEWEST_MOVES)

    def counted(self, shot: Shot) -> Shot:
        step = _gap(shot, self._last) if self._last else 0.0
        if self._step > _NOISE_LEVELS:
            self.moves, self._frozen = self.moves + 1, int(4 * step < self._step)
            self.repeats += self._frozen
        elif self._frozen and step <= _NOISE_LEVELS:
            self._frozen += 1
        elif self._frozen:
            is_stutter = self._frozen <= _MOST_FRAMES_OF_A_STUTTER
            self.repeats, self._frozen = self.repeats + is_stutter * (self._frozen - 1), 0
        if self._before and (longer := max(step, self._step)) > _NOISE_LEVELS:
            self.jumps += _gap(shot, self._before) < _BACK_SHARE * longer
        self._before, self._last, self._step = self._last, shot, step
        return shot


@dataclass(slots=True)
class _Strays:
    """Counts their frames that are further from all of ours than our own motion explains."""

    count: int = 0
    _last: Shot | None = None
    _open: dict[float, tuple[float, float]] = field(default_factory=dict)  # least gap, most motion

    def add(self, ours: Shot, gaps: list[tuple[float, Shot]]) -> None:
        step, self._last = _gap(ours, self._last) if self._last else 0.0, ours
        before, self._open = self._open, {}
        for gap, theirs in gaps:
            least, motion = before.get(theirs.time, (gap, step))
            self._open[theirs.time] = min(least, gap), max(motion, step)
        for time, (least, motion) in before.items():
            if time not in self._open and time > 2 * LEEWAY_SECONDS:
                self.count += least > _STRAY_LEVELS + _STRAY_OVER_MOTION * motion


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(max(0.0, seconds) * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


@dataclass(slots=True)
class _Tally:
    """What is known of the pairs of frames so far."""

    count: int = 0
    _changes_form: bool = False
    _lags: float = 0.0
    _motion: float = 0.0
    _first: Shot | None = None
    _last: tuple[Shot, Shot] | None = None
    _averages: list[Floats] = field(default_factory=list)

    def add(self, ours: Shot, theirs: Shot) -> str:
        """What differs, if anything."""
        self._first = self._first or theirs
        self._motion = max(self._motion, float(np.abs(theirs.cells - self._first.cells).max()))
        self.count, self._lags = self.count + 1, self._lags + theirs.time - ours.time
        elapsed = ours.time - self._last[0].time if self._last else 0.0
        if self._last:
            self._changes_form |= [shot.form for shot in self._last] != [ours.form, theirs.form]
        self._last = ours, theirs
        used = self._measure(ours, theirs, elapsed)
        return next((name for name, share in used.items() if share > 1), "")

    def _measure(self, ours: Shot, theirs: Shot, elapsed: float) -> dict[str, float]:
        """For each kind of difference, the share of its tolerance that is used."""
        a, b = ours.planes.astype(np.float32), theirs.planes.astype(np.float32)
        small_a, small_b = _pooled(a, 2), _pooled(b, 2)
        difference = _around(small_a - small_b)
        contrast = np.minimum(_contrast(small_a), _contrast(small_b))
        detail = _pooled(np.maximum(_detail(a[0]), _detail(b[0])), _CELL)
        misfit = _pooled(np.abs(a[0] - b[0]), _CELL)
        now = [difference, contrast, misfit, detail, _tones(small_a, small_b)]
        # The mean starts at nothing, since a first frame's noise has not yet averaged out.
        weight = np.float32(min(1.0, max(elapsed, 1 / 240) / _SECONDS_AVERAGED))
        before = self._averages or [0 * difference, contrast, 0 * misfit, detail, 0 * now[-1]]
        self._averages = [old + weight * (new - old) for old, new in zip(before, now, strict=True)]
        lasting, usual_contrast, usual_misfit, usual_detail, tones = self._averages
        return {
            "their brightness or colour differs": float(np.abs(tones).max()),
            "a part of the picture differs": _IN_ONE_FRAME.used(difference, contrast),
            "a part of the picture differs for a while": _OVER_TIME.used(lasting, usual_contrast),
            "a part of the picture is blurred in one": _OF_DETAIL.used(usual_misfit, usual_detail),
        }

    def result(self) -> Agreement:
        doubt = ""
        if self._motion < _LEAST_MOTION_LEVELS:
            doubt = "so little moves that it could be another take"
        elif self._changes_form:  # quality is judged by the first frames
            doubt = "the frames of one change in size or format"
        return Agreement(doubt=doubt, lag=self._lags / self.count)


def _contrast(planes: Floats) -> Floats:
    """The range of levels around each place of `_around`. Colour also bleeds at bright edges."""
    high = low = np.pad(planes, ((0, 0), (1, 1), (1, 1)), mode="edge")
    for step in (1, 2):
        high = np.maximum(high[:, step:], high[:, :-step])
        high = np.maximum(high[..., step:], high[..., :-step])
        low = np.minimum(low[:, step:], low[:, :-step])
        low = np.minimum(low[..., step:], low[..., :-step])
    ranges = high - low
    return np.asarray(np.maximum(ranges, _BLEEDING_SHARE * ranges[0]), np.float32)


def _detail(plane: Floats) -> Floats:
    """How far each pixel is from the mean of its cell."""
    means = _pooled(plane, _CELL).repeat(_CELL, axis=0).repeat(_CELL, axis=1)
    return np.asarray(np.abs(plane - means))


def _tones(a: Floats, b: Floats) -> Floats:
    """For each plane, the change in its mean and in its contrast, as shares of what is allowed."""
    a, b = (_pooled(planes, _CELL // 2).reshape(3, -1) for planes in (a, b))
    shifts = (a - b).mean(axis=1) / _MAX_SHIFT_LEVELS
    # Colour is measured from grey.
    centres = np.array([[b[0].mean()], [128], [128]], np.float32)
    spread_a, spread_b = (np.sqrt(np.square(each - centres).mean(axis=1)) for each in (a, b))
    allowed = (
        spread_b * [_MAX_CONTRAST_CHANGE, _MAX_COLOUR_CHANGE, _MAX_COLOUR_CHANGE] + _FLAT_LEVELS
    )
    return np.concatenate([shifts, (spread_a - spread_b) / allowed], dtype=np.float32)
