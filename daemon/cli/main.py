"""The command line: its grammar, and the one handler for errors."""

import argparse
import gc
import importlib
import keyword
import os
import re
import signal
import sys
from contextlib import suppress
from typing import NoReturn

from dedupd import __version__
from dedupd.daemon.cli import console
from dedupd.daemon.system import text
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


def _cosine(typed: str) -> float:
    with suppress(ValueError):
        if 0 < float(typed) <= 1:
            return float(typed)
    raise argparse.ArgumentTypeError(f"{typed!r} is no cosine above 0 and at most 1")


def _add_limits(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("--limit", type=_positive, default=10, metavar="N", help="most matches (10)")
    sub.add_argument("--threshold", type=_cosine, metavar="COSINE", help="least for an embedding")


def _add_likely(sub: argparse.ArgumentParser) -> None:
    words = "also treat a video as a copy if it is most likely a re-encode, which is not proven"
    sub.add_argument("--likely", action="store_true", help=words)


def _add_sources(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("dirs", nargs="+", metavar="SOURCE", help="a folder, or a zip or tar archive")
    words = "count this folder as the library; you can give it several times"
    sub.add_argument("--prefer", action="append", metavar="DIR", help=words)
    _add_likely(sub)


def _add_choices(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("dirs", nargs="*", metavar="DIR", help="only files in these move")
    sub.add_argument("--prefer", action="append", metavar="DIR", help="keep the copies in here")
    sub.add_argument("--kind", type=str.lower, choices=["exact", "all"], help="of copy (all)")
    sub.add_argument("--merge", action="store_true", help="first carry over what each copy adds")
    sub.add_argument("--keeper-wins", action="store_true", help="where two values contradict")
    _add_likely(sub)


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
            sub.add_argument("--all", action="store_true", help="list every file of a long plan")
        return sub

    add_common(parser)
    sub = command("run", "watch folders, and quarantine the duplicates that arrive")
    sub.add_argument("dirs", nargs="*", metavar="DIR", help="default: `watch`, or the known roots")
    sub.add_argument("--once", action="store_true", help="catch up and exit")
    sub.add_argument("--dry-run", action="store_true", help="print what would move; move nothing")
    sub = command("query", "find a picture's matches; exit 1 if there are none")
    sub.add_argument("files", nargs="+", metavar="FILE")
    _add_limits(sub)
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
    _add_choices(sub)
    sub.add_argument("--similar", action="store_true", help="also bursts, edits and look-alikes")
    sub = command("clean", "quarantine the duplicates that are already in the library", True)
    _add_choices(sub)
    sub.add_argument("--share", action="store_true", help="let copies that stay share their blocks")
    sub = command("missing", "is it safe to wipe? name what would be lost; exit 1 if anything")
    _add_sources(sub)
    sub = command("import", "copy in the pictures and videos that the library lacks", True)
    _add_sources(sub)
    sub.add_argument("--to", required=True, metavar="FOLDER", help="the library, or a folder in it")
    words = "also give the library's files the tags, sidecars and better versions that they lack"
    sub.add_argument("--merge", action="store_true", help=words)
    words = "with --merge, keep the library's value where two tags contradict each other"
    sub.add_argument("--keeper-wins", action="store_true", help=words)
    sub.add_argument(
        "--include",
        action="append",
        type=str.lower,
        choices=["deleted", "private"],
        help="also take the pictures that were deleted, or hidden; you can give both",
    )
    sub.add_argument("--layout", metavar="FORMAT", help="file by date taken, as in %%Y/%%Y-%%m-%%d")
    sub = command("undo", "reverse the last clean, import or prune", True)
    sub.add_argument(
        "--skip", action="store_true", help="leave it as it is, to reach the one before"
    )
    sub = command("keep", "never move these files, or what is in these folders")
    sub.add_argument("files", nargs="*", metavar="PATH", help="default: list what is kept")
    sub.add_argument("--undo", action="store_true", help="treat them like any other file again")
    sub = command("check", "audit the index, journal, quarantine and log; exit 1 on a finding")
    sub.add_argument("--repair", action="store_true", help="mend what can be mended")
    sub = command("damaged", "list damaged files and their good copies; exit 1 if there are any")
    sub.add_argument("dirs", nargs="*", metavar="PATH", help="look only at these files or folders")
    sub.add_argument("--scrub", action="store_true", help="first read every file in full")
    sub.add_argument("--accept", action="store_true", help="stop reporting these files")
    sub = command("forget", "drop a root from the index; its files stay as they are")
    sub.add_argument("dir", metavar="DIR")
    sub.add_argument("-y", "--yes", action="store_true", help=argparse.SUPPRESS)
    sub = command("review", "open the review page, on this machine only")
    sub.add_argument("--port", type=_positive, default=0, help="default: any free port")
    sub.add_argument("--no-browser", action="store_true", help="only print the link")
    sub = command("search", "rank the library by likeness to a picture, or to words")
    wanted = sub.add_mutually_exclusive_group(required=True)
    wanted.add_argument("--image", metavar="FILE")
    wanted.add_argument("--text", metavar="WORDS", help="needs a CLIP-family model")
    _add_limits(sub)
    sub = command("leaks", "find pictures that are in an earlier split too; exit 1 on a leak")
    sub.add_argument("train", metavar="TRAIN")
    sub.add_argument("later", nargs="+", metavar="VAL")
    _add_limits(sub)
    sub = command("prune", "plan to thin out clones and bursts in a folder")
    sub.add_argument("dir", metavar="DIR")
    sub.add_argument(
        "-y", "--yes", action="store_true", help="apply the plan, through the quarantine"
    )
    sub.add_argument("--export", metavar="FILE", help="write the plan, as .jsonl or .csv")
    sub.add_argument("--keep", type=_positive, default=3, metavar="N", help="siblings a scene (3)")
    sub.add_argument("--near", type=_cosine, metavar="COSINE", help="least for a near clone")
    sub.add_argument("--sibling", type=_cosine, metavar="COSINE", help="least for a sibling")
    sub = command("calibrate", "measure each method's precision and recall on your pictures")
    sub.add_argument("dir", nargs="?", metavar="DIR", help="default: a synthetic corpus")
    sub.add_argument("--pairs", metavar="CSV", help="rows of file, file, same or different")
    sub.add_argument("--sample", type=_positive, metavar="N", help="originals (100; synthetic 400)")
    sub.add_argument("--plot", metavar="FILE", help="draw the result, as .png, .svg or .pdf")
    return parser


def script() -> int:
    """The installed command."""
    if "run" in sys.argv:  # a reload that comes early waits until the daemon can take it
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])
    # Imports make many objects and no garbage; collecting during them, and at exit, only costs.
    gc.set_threshold(50_000)
    status = main()
    gc.freeze()
    return status


def main(argv: list[str] | None = None) -> int:
    # The arithmetic here is small; a BLAS thread a core would only cost time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        args = _parser().parse_args(argv)
        if args.command in ("run", "groups", "clean", "missing") and argv is None:
            from dedupd.daemon.workers.pool import start_workers_early

            start_workers_early()
        if args.command != "run" and argv is None:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGHUP])
        from dedupd.daemon.settings import load

        name = f"{args.command}_" if keyword.iskeyword(args.command) else args.command
        command = importlib.import_module(f"dedupd.daemon.cli.commands.{name}")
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
