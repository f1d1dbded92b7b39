"""`dedupd status`."""

from argparse import Namespace

from dedupd.daemon.cli import console
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder, is_running
from dedupd.daemon.state.status import status_of
from dedupd.daemon.system import text
from dedupd.index.errors import DedupdError


def main(args: Namespace, settings: Settings) -> int:
    try:
        with StateFolder(settings) as state:
            status = status_of(state)
    except DedupdError:
        if args.json:  # so that a script can learn where the index belongs
            console.emit(
                {"running": is_running(settings.state_dir), "state_dir": settings.state_dir}
            )
        raise
    if args.json:
        console.emit(status)
        return 0
    held = f"{text.count(status['quarantined'], 'file')}, {text.size(status['bytes_held'])}"
    if status["without_keeper"]:
        held += f"; {status['without_keeper']:,} whose keeper is offline, see `dedupd check`"
    pending = max(status["pending"], status["to_read"])
    damaged = "none known"
    if status["damaged"]:
        damaged = f"{text.count(status['damaged'], 'file')}; `dedupd damaged` lists them"
    gone = f"{text.count(status['gone'], 'picture')} in 30 days; `dedupd log` names them"
    embedded = f"embedded    {text.count(status['embedded'], 'picture')}"
    console.say(
        f"daemon      {status['paused'] or ('running' if status['running'] else 'not running')}",
        f"indexed     {text.count(status['files'], 'file')}",
        f"pending     {pending:,} still to be looked at" if pending else "pending     nothing",
        *([embedded] if settings.semantic.enabled else []),
        f"quarantine  {held}",
        f"damaged     {damaged}",
        *([f"gone        {gone}"] if status["gone"] else []),
        f"state       {status['state_dir']}",
        *(
            f"folder      {root['path']}: {root['state']}"
            + (f" ({root['reason']})" if root["reason"] else "")
            for root in status["roots"]
        ),
    )
    return 0
