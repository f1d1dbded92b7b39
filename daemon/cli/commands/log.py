"""`dedupd log`: print the events. It does not open the index, which may be damaged."""

import os
from argparse import Namespace
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from dedupd.daemon.cli import console
from dedupd.daemon.event_log import Event, EventLog, describe
from dedupd.daemon.settings import Settings
from dedupd.index.errors import DedupdError

_BEFORE_FOLLOWING = 10  # past events that --follow shows first


def main(args: Namespace, settings: Settings) -> int:
    if not os.path.isdir(settings.state_dir):
        raise DedupdError(f"there is no log in {settings.state_dir} yet, since nothing was indexed")
    log, names = EventLog(settings.state_dir), {name.lower() for name in args.event or ()}

    def wanted(events: Iterable[Event]) -> Iterable[Event]:
        return (event for event in events if not names or event["event"] in names)

    limit = args.limit or (_BEFORE_FOLLOWING if args.follow else None)
    position = log.position()
    past = deque(wanted(log.read()), limit) if limit else wanted(log.read())
    for event in past:
        _show(event, args.json)
    if args.follow:
        shown = list(past)
        for event in wanted(log.follow(position)):
            if event not in shown:  # else it was logged while the past was being read
                _show(event, args.json)
    return 0


def _show(event: Event, as_json: bool) -> None:
    if as_json:
        return console.emit(event)
    when = event["time"]
    with suppress(ValueError):
        when = f"{datetime.fromisoformat(when).astimezone():%Y-%m-%d %H:%M:%S}"
    console.say(f"{when}  {describe(event)}")
