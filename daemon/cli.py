"""The command line: its grammar, and the one handler for errors."""

import argparse
import importlib
import os
import re
import signal
import sys
from typing import NoReturn

from dedupd import __version__
from dedupd.daemon import console, text
from dedupd.index.errors import DedupdError

_SECONDS = {"s": 1, "h": 3600, "d": 86400, "w": 7 * 86400, "y": 365 * 86400}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise DedupdError(f"{message}; see `{self.prog} --help`")


def _age(typed: str) -> float:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?(s|h|d|w|y)(ec|econd|our|ay|eek|ear)?s?", typed.lower())
    if typed == "0" or found:
        return float(found[1]) * _SECONDS[found[2]] if found else 0.0
    raise argparse.ArgumentTypeError(f"{typed!r} is no age such as 12h, 30d, 8w or 1y")


def _positive(typed: str) -> int:
    if not typed.isdecimal() or not int(typed):
        raise argparse.ArgumentTypeError(f"{typed!r} is no whole number above 0")
    return int(typed)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="dedupd", description="A picture deduplicator, safe to leave running.")
    parser.add_argument("--version", action="version", version=f"dedupd {__version__}")
    parser.set_defaults(config=None, state_dir=None, dirs=None)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def add_common(to: argparse.ArgumentParser) -> None:
        unset = argparse.SUPPRESS
        to.add_argument("--config", metavar="FILE", default=unset, help="a TOML file of settings")
        to.add_argument("--state-dir", metavar="DIR", default=unset, help="where the index is kept")

    def command(name: str, summary: str, changes: bool = False) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        add_common(sub)
        sub.add_argument("--json", action="store_true", help="print a JSON object a line")
        if changes:
            sub.add_argument("-y", "--yes", action="store_true", help="go ahead without asking")
        return sub

    add_common(parser)
    sub = command("run", "watch folders, and quarantine the duplicates that arrive")
    sub.add_argument("dirs", nargs="*", metavar="DIR", help="default: `watch`, or the known roots")
    sub.add_argument("--once", action="store_true", help="catch up and exit")
    sub.add_argument("--dry-run", action="store_true", help="print what would move; move nothing")
    sub = command("query", "find a picture's matches; exit 1 if there are none")
    sub.add_argument("files", nargs="+", metavar="FILE")
    sub.add_argument("--limit", type=_positive, default=10, metavar="N", help="matches a file (10)")
    command("status", "show the daemon, the index and each root")
    sub = command("log", "show the event log")
    sub.add_argument("-f", "--follow", action="store_true", help="keep printing new events")
    sub.add_argument("-n", "--limit", type=_positive, metavar="N", help="only the last N events")
    sub.add_argument("--event", action="append", metavar="NAME", help="only events of this name")
    command("quarantine", "list what is held, and why")
    sub = command("restore", "put held files back, for good")
    sub.add_argument("names", nargs="*", metavar="PATH|ID", help="a file, a folder or an id")
    sub.add_argument("--all", action="store_true", help="everything that is held")
    sub.add_argument("-y", "--yes", action="store_true", help=argparse.SUPPRESS)
    sub = command("purge", "delete held files, each after verifying its keeper again", True)
    sub.add_argument("names", nargs="*", metavar="PATH|ID", help="only these")
    sub.add_argument("--older-than", type=_age, metavar="AGE", help="held for this long, as in 30d")
    sub = command("groups", "list the duplicates that are already in the library")
    sub.add_argument("--similar", action="store_true", help="also bursts, edits and look-alikes")
    command("clean", "quarantine the duplicates that are already in the library", True)
    sub = command("keep", "never move these files, and stop listing their group")
    sub.add_argument("files", nargs="+", metavar="FILE")
    sub.add_argument("--undo", action="store_true", help="treat them like any other file again")
    sub = command("check", "audit the index, journal, quarantine and log; exit 1 on a finding")
    sub.add_argument("--repair", action="store_true", help="mend what can be mended")
    sub = command("forget", "drop a root from the index; its files stay as they are")
    sub.add_argument("dir", metavar="DIR")
    sub.add_argument("-y", "--yes", action="store_true", help=argparse.SUPPRESS)
    return parser


def main(argv: list[str] | None = None) -> int:
    # The arithmetic here is small; a BLAS thread a core would only cost time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        args = _parser().parse_args(argv)
        from dedupd.daemon.settings import load

        command = importlib.import_module(f"dedupd.daemon.commands.{args.command}")
        return int(command.main(args, load(args.config, state_dir=args.state_dir)))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (DedupdError, OSError) as error:
        console.warn(text.cause(error))
        return 2
    except KeyboardInterrupt:
        console.clear_progress()
        return 128 + signal.SIGINT
