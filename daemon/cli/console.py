"""Output and questions at the terminal."""

import json
import os
import sys
import time
from argparse import Namespace
from typing import Any, Protocol

from dedupd.daemon.event_log import Event, describe
from dedupd.daemon.system import text
from dedupd.index.errors import DedupdError

_CLEAR_LINE = "\r\x1b[K"
_PLAIN_SECONDS, _TERMINAL_SECONDS, _QUIET_SECONDS = 15.0, 0.25, 1.0
_WORTH_COUNTING = 8
_drawn = False


def clear_progress() -> None:
    global _drawn
    if _drawn:
        print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
    _drawn = False


def say(*lines: str) -> None:
    clear_progress()
    if lines:
        print("\n".join(map(text.printable, lines)), flush=True)


def say_event(event: Event) -> None:
    say(describe(event))


def warn(*lines: str) -> None:
    """It takes what `say` does, since mypy does not count the arguments of a call with `*`."""
    clear_progress()
    for line in lines:
        print(text.printable(f"dedupd: {line}"), file=sys.stderr, flush=True)


class Report(Protocol):
    def __call__(self, *lines: str) -> None: ...


def reporter(args: Namespace) -> Report:
    """For lines that are meant for a person. With --json they go to the standard error."""
    return warn if args.json else say


def emit(value: Any) -> None:
    clear_progress()
    print(json.dumps(value), flush=True)


def confirmed(args: Namespace, question: str) -> bool:
    """Call after printing the plan."""
    if args.yes:
        return True
    if args.json or not can_ask():
        warn(f"{question} To answer yes, run the command again with --yes. Nothing was changed.")
        return False
    if not (agreed := asked(question)):
        warn("Nothing was changed.")
    return agreed


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def asked(question: str) -> bool:
    clear_progress()
    try:
        return input(f"{text.printable(question)} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


def require_new_file(path: str | None) -> None:
    """Before long work whose result is to be written there."""
    if path and os.path.lexists(path):
        raise DedupdError(
            f"{path} exists already, and dedupd never overwrites; choose another name"
        )
    if path and not os.path.isdir(os.path.dirname(path) or "."):
        raise DedupdError(f"the folder of {path} does not exist")


class Progress:
    """One line that is redrawn on a terminal; elsewhere, a plain line now and then."""

    def __init__(self, doing: str) -> None:
        self._doing, self._terminal = doing, sys.stderr.isatty()
        self.reset()

    def reset(self, done: int = 0) -> None:
        self._start, self._base = time.monotonic(), done
        self._due = self._start + (_QUIET_SECONDS if self._terminal else _PLAIN_SECONDS)
        clear_progress()

    def __call__(self, done: int, total: int) -> None:
        global _drawn
        now = time.monotonic()
        if done >= total:
            return self.reset(done)
        if now < self._due or total - self._base < _WORTH_COUNTING:
            return
        self._due = now + (_TERMINAL_SECONDS if self._terminal else _PLAIN_SECONDS)
        done, total = done - self._base, total - self._base
        line = f"{self._doing}: {done:,} of {total:,}"
        if done:
            line += f", about {text.duration((now - self._start) * (total - done) / done)} left"
        _drawn = self._terminal
        start, end = (_CLEAR_LINE, "") if self._terminal else ("", "\n")
        print(start + line, end=end, file=sys.stderr, flush=True)


class Stages:
    """Progress through work that has several stages, each told by what it is doing."""

    def __init__(self) -> None:
        self._bars: dict[str, Progress] = {}

    def __call__(self, doing: str, done: int, total: int) -> None:
        if done == 1 or doing not in self._bars:
            self._bars[doing] = Progress(doing)
        self._bars[doing](done, total)
