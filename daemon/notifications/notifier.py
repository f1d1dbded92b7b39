"""Decide when to send what. Each message goes by a process of its own, which nothing waits for."""

import importlib.util
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from dedupd.daemon.event_log import Event
from dedupd.daemon.notifications.messages import Digest, Message, is_news, is_trouble
from dedupd.daemon.notifications.send import BAD_URL
from dedupd.daemon.settings import Settings
from dedupd.daemon.system.clock import NEVER, Clock
from dedupd.daemon.system.native import native
from dedupd.daemon.workers import link
from dedupd.index.errors import DedupdError

_QUIET_SECONDS = 2.0  # without an event, for a burst to be over
_QUIET_WHILE_BUSY_SECONDS, _LONGEST_BURST_SECONDS = 30.0, 600.0
_APART_SECONDS = 15.0
_REPEAT_SECONDS = 3600.0  # before the same trouble is told again
_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 60.0, 3600.0
_PARTING_SECONDS = 3.0


class Target(NamedTuple):
    """Where messages go. Its name may be logged; its URL holds secrets."""

    name: str
    url: str = ""  # empty for the desktop


Sender = Callable[[Target, Message | None], "subprocess.Popen[bytes]"]


def start_sender(target: Target, message: Message | None) -> "subprocess.Popen[bytes]":
    """With no message the URL is only checked. It goes by a pipe, since anyone can read argv."""
    quiet = subprocess.DEVNULL  # Apprise's own messages can quote a URL
    module = "dedupd.daemon.notifications.send"
    process, connection = link.start(module, is_apart=True, stdout=quiet, stderr=quiet)
    with suppress(OSError), connection:
        connection.send((target.url, message and tuple(message)))
    return process


def require_apprise(settings: Settings) -> None:
    if settings.notify and not importlib.util.find_spec("apprise"):
        raise DedupdError("`notify` needs Apprise; install dedupd with its `notify` extra")


@dataclass
class _Channel:
    """One kind of message to one target."""

    target: Target
    wants: Callable[[Event], bool]
    waits_for_quiet: bool
    apart_seconds: float
    waiting: Digest
    first_event: float = NEVER
    last_event: float = 0.0
    not_before: float = -NEVER
    failures: int = 0
    sending: "tuple[subprocess.Popen[bytes], Digest] | None" = field(default=None, repr=False)

    def is_due(self, now: float, busy: bool) -> bool:
        quiet = _QUIET_WHILE_BUSY_SECONDS if busy and self.waits_for_quiet else _QUIET_SECONDS
        longest = _LONGEST_BURST_SECONDS if self.waits_for_quiet else _QUIET_SECONDS
        ripe = min(self.last_event + quiet, self.first_event + longest)
        return bool(self.waiting.named) and now >= max(ripe, self.not_before)


def _channels(settings: Settings, on_desktop: bool) -> list[_Channel]:
    channels = []
    if on_desktop and native.can_notify() and settings.notify_desktop:
        # A laptop's drives come and go all day, so the desktop hears only of harm to files.
        for wants in (is_news, lambda event: event["event"] in ("missing", "damaged", "gone")):
            channels.append(_Channel(Target("the desktop"), wants, True, _APART_SECONDS, Digest(3)))
    for number, url in enumerate(settings.notify, 1):
        target = Target(f"URL {number} of `notify`", url.get_secret_value())
        channels.append(_Channel(target, is_news, True, settings.notify_digest_seconds, Digest(10)))
        channels.append(_Channel(target, is_trouble, False, _APART_SECONDS, Digest(10)))
    return channels


class Notifier:
    """Hears the daemon's events, and is polled from its loop."""

    def __init__(
        self,
        settings: Settings,
        stays: bool,
        clock: Clock,
        warn: Callable[[str], None],
        send: Sender = start_sender,
    ) -> None:
        """A run that does not stay has its user's terminal, and leaves the desktop alone."""
        self._clock, self._warn, self._send, self._stays = clock, warn, send, stays
        self._channels = _channels(settings, on_desktop=stays)
        self._told: dict[tuple[str, str], float] = {}
        self._is_warning = False
        for channel in self._channels:
            if stays and channel.target.url and channel.wants is is_news:
                self._start(channel, None)

    def hear(self, event: Event) -> None:
        now = self._clock.now()
        if self._is_warning or self._is_repeat(event, now):
            return
        for channel in self._channels:
            if channel.wants(event):
                channel.waiting.add(event)
                channel.first_event, channel.last_event = min(channel.first_event, now), now

    def _is_repeat(self, event: Event, now: float) -> bool:
        """As from a drive with a loose cable."""
        if event["event"] != "offline":
            return False
        self._told = {key: at for key, at in self._told.items() if now < at + _REPEAT_SECONDS}
        key = event["path"], event["reason"]
        is_repeat = key in self._told
        self._told.setdefault(key, now)
        return is_repeat

    def poll(self, busy: bool) -> None:
        for channel in self._channels:
            self._collect(channel)
            # A run that does not stay sends one digest, at its end.
            may_send = self._stays or not channel.waits_for_quiet
            if may_send and not channel.sending and channel.is_due(self._clock.now(), busy):
                self._start(channel, channel.waiting.message())

    def close(self) -> None:
        """Send what is left. A sender that takes long goes on by itself, until its time limit."""
        for channel in self._channels:
            if channel.waiting.named:
                self._start(channel, channel.waiting.message())
        deadline = time.monotonic() + _PARTING_SECONDS
        for channel in self._channels:
            if channel.sending and channel.sending[1].named:
                with suppress(subprocess.TimeoutExpired):
                    channel.sending[0].wait(max(0, deadline - time.monotonic()))
                self._collect(channel)

    def _start(self, channel: _Channel, message: Message | None) -> None:
        try:
            channel.sending = self._send(channel.target, message), channel.waiting
        except OSError:  # no process is to be had just now
            channel.not_before = self._clock.now() + _FIRST_RETRY_SECONDS
            return
        channel.waiting, channel.first_event = Digest(channel.waiting.most_named), NEVER
        if message:
            channel.not_before = self._clock.now() + channel.apart_seconds

    def _collect(self, channel: _Channel) -> None:
        if not channel.sending or (code := channel.sending[0].poll()) is None:
            return
        (_, sent), channel.sending = channel.sending, None
        # A session need have no desktop, as over SSH.
        if not code or not channel.target.url:
            channel.failures = 0
            return
        if not channel.failures:
            problem = "is not one that Apprise knows" if code == BAD_URL else "cannot be reached"
            self._is_warning = True
            try:
                self._warn(f"{channel.target.name} {problem}")
            finally:
                self._is_warning = False
        wait = min(_LAST_RETRY_SECONDS, _FIRST_RETRY_SECONDS * 2 ** min(channel.failures, 10))
        channel.failures += 1
        channel.waiting, channel.not_before = (
            sent.followed_by(channel.waiting),
            self._clock.now() + wait,
        )
