"""The commands and their options, with all the text of `--help`."""

import argparse
import glob
import os
import re
import shutil
import textwrap
from contextlib import suppress
from typing import NoReturn

from dedupd import __version__
from dedupd.index.errors import DedupdError

_IGNORABLE = "system", "other", "deleted", "private", "cloud"

_SECONDS = {"s": 1, "h": 3600, "d": 86400, "w": 7 * 86400, "y": 365 * 86400}
_DESCRIPTION = """\
dedupd finds duplicate photos and videos, and moves the copies that add nothing to the \
quarantine: a hidden folder from which they can be put back. The copy that stays is called the \
keeper. Nothing is deleted until you ask for that, as with `dedupd purge`."""
_FIRST_STEPS = """\
first steps:
  dedupd groups ~/Pictures             list the duplicates in a folder
  dedupd clean ~/Pictures              move them; it asks first
  dedupd undo                          put them back
  dedupd import /media/old --to ~/Pictures
                                       take in an old drive; is it safe to wipe?
  dedupd run ~/Pictures                keep duplicates out from now on
Run `dedupd COMMAND --help` to read about one command."""


def _wrapped(text: str) -> str:
    """Wrap each paragraph, and leave the indented examples as they are."""
    width = shutil.get_terminal_size().columns - 2
    lines = text.splitlines()
    return "\n".join(s if s.startswith(" ") else textwrap.fill(s, max(width, 20)) for s in lines)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise DedupdError(f"{message}; see `{self.prog} --help`")

    def flag(self, *names: str, help: str) -> None:
        self.add_argument(*names, action="store_true", help=help)

    def add_settings(self) -> None:
        """They may come before or after the command."""
        for name, metavar, words in (
            ("--config", "FILE", "read the settings from this TOML file"),
            ("--state-dir", "DIR", "keep the index and the log in this folder"),
        ):
            self.add_argument(name, metavar=metavar, default=argparse.SUPPRESS, help=words)


class _Commands:
    def __init__(self, parser: _Parser) -> None:
        self._parsers = parser.add_subparsers(
            title="commands", dest="command", metavar="COMMAND", required=True
        )

    def add(self, name: str, summary: str, more: str = "", *examples: str) -> _Parser:
        shown = [f"  dedupd {name} {example}".rstrip() for example in examples]
        command = self._parsers.add_parser(
            name,
            help=summary,
            description=_wrapped(f"{summary[0].upper()}{summary[1:]}. {more}"),
            epilog="\n".join(["examples:", *shown]) if shown else None,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        command.add_settings()
        command.flag("--json", help="print one JSON object on each line, for scripts")
        return command


def parser() -> argparse.ArgumentParser:
    top = _Parser(
        prog="dedupd",
        description=_wrapped(_DESCRIPTION),
        epilog=_wrapped(_FIRST_STEPS),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"dedupd {__version__}")
    top.add_settings()
    top.set_defaults(config=None, state_dir=None, dirs=None)
    commands = _Commands(top)
    for add in (_daemon, _duplicates, _drives, _quarantine, _upkeep, _finding, _datasets):
        add(commands)
    return top


def expand_patterns(args: argparse.Namespace) -> None:
    """As a shell would. No name on Windows has `*` or `?`, but any may have `[`."""

    def matches(typed: str) -> list[str]:
        pattern = os.path.expanduser(typed).replace("[", "[[]")
        return (sorted(glob.glob(pattern)) if {"*", "?"} & set(typed) else []) or [typed]

    for name in ("dirs", "files", "later"):
        if typed := getattr(args, name, None):
            setattr(args, name, [path for each in typed for path in matches(each)])


def _daemon(commands: _Commands) -> None:
    run = commands.add(
        "run",
        "index folders, and then keep watching them",
        "The first scan of a folder moves nothing. After that, a file that arrives is moved to "
        "the quarantine if the library already has a copy that is at least as good.",
        "~/Pictures ~/Downloads",
        "",
    )
    run.add_argument(
        "dirs",
        nargs="*",
        metavar="DIR",
        help="a folder to watch (default: the setting `watch`, or all of your library)",
    )
    run.flag("--once", help="exit as soon as every change has been dealt with")
    run.flag("--dry-run", help="only print what would be moved")
    service = commands.add(
        "service",
        "have the system run dedupd whenever you are logged in",
        "It uses systemd, launchd or the Task Scheduler.",
        "install ~/Pictures",
        "remove",
    )
    service.add_argument("action", type=str.lower, choices=["install", "remove"], help="what to do")
    words = "with `install`, a folder to watch (default: as for `run`)"
    service.add_argument("dirs", nargs="*", metavar="DIR", help=words)
    commands.add("status", "show what dedupd is doing, and which folders it knows")
    log = commands.add("log", "show what dedupd has done", "", "-n 20 --event quarantined")
    log.flag("-f", "--follow", help="keep printing new events as they happen")
    log.add_argument("-n", "--limit", type=_positive, metavar="N", help="show the last N events")
    log.add_argument(
        "--event", action="append", metavar="NAME", help="show only the events with this name"
    )


def _duplicates(commands: _Commands) -> None:
    groups = commands.add(
        "groups",
        "list the duplicates in the library",
        "It shows which copy would stay and why, and changes none of your files.",
        "~/Pictures",
    )
    _add_choices(groups)
    groups.flag("--similar", help="also list burst frames, edits and pictures that look alike")
    clean = commands.add(
        "clean",
        "move the duplicates in the library to the quarantine",
        "It shows its plan and asks first, and `dedupd undo` reverses it. Edits, burst frames and "
        "copies that have something more, such as a caption, stay where they are.",
        "--prefer ~/Pictures --merge",
        "~/Downloads",
    )
    _add_choices(clean)
    _add_confirmation(clean)
    clean.flag(
        "--share",
        help="let identical files that both stay use the same space on disk (needs btrfs or XFS)",
    )
    review = commands.add(
        "review", "see and decide on the duplicates in a browser", "Only this machine can open it."
    )
    review.add_argument(
        "dirs", nargs="*", metavar="DIR", help="a folder to show besides those of your library"
    )
    _add_page(review)
    keep = commands.add(
        "keep",
        "tell dedupd never to move some files or folders",
        "Use it for copies that you made on purpose.",
        "~/Pictures/Calendar",
    )
    keep.add_argument(
        "files", nargs="*", metavar="PATH", help="a file or a folder (default: list what is kept)"
    )
    keep.flag("--undo", help="treat these like any other files again")
    undo = commands.add(
        "undo",
        "reverse the last clean, import or prune",
        "It also reverses what `check --repair` added, and what you did on the review page.",
    )
    _add_confirmation(undo)
    undo.flag("--skip", help="leave the last one as it is, so that you can undo the one before it")


def _drives(commands: _Commands) -> None:
    missing = commands.add(
        "missing",
        "is it safe to wipe a drive? List what the library lacks",
        "The drive is only read. The exit code is 0 if the library has everything, and 1 if not.",
        "/media/old-drive",
    )
    _add_sources(missing)
    taking = commands.add(
        "import",
        "copy in the pictures and videos that the library lacks",
        "The sources are only read. It shows its plan and asks first, and ends by saying whether "
        "they are safe to wipe. The exit code is 0 only if they are. `dedupd undo` reverses it.",
        "/media/old-drive takeout-001.zip --to ~/Pictures --merge",
        "/media/old-pc --to ~/Pictures --merge --rest ~/Documents/Old --ignore system",
        "/media/card --to ~/Pictures --layout %Y/%Y-%m-%d",
    )
    _add_sources(taking)
    words = "the library, or a folder in it (default: the setting import.to)"
    taking.add_argument("--to", metavar="FOLDER", help=words)
    _add_merge(taking)
    taking.add_argument(
        "--include",
        action="append",
        type=str.lower,
        choices=["deleted", "private", "system"],
        help="also take the pictures that were deleted or hidden, or are a program's; "
        "you can give this more than once",
    )
    taking.add_argument(
        "--layout",
        metavar="FORMAT",
        help="put new files in folders named by the date taken, such as %%Y/%%Y-%%m-%%d "
        "(default: the setting import.layout; '' turns that off)",
    )
    _add_confirmation(taking)
    taking.flag("--review", help="see the plan in a browser, untick pictures, and confirm it there")
    _add_page(taking)


def _quarantine(commands: _Commands) -> None:
    commands.add("quarantine", "list the files in the quarantine, and why each is there")
    which = "a file's old path, a folder that files came from, or an id from `dedupd quarantine`"
    restore = commands.add(
        "restore",
        "put files back from the quarantine",
        "dedupd does not move them again.",
        "~/Pictures/new/a.jpg",
    )
    restore.add_argument("names", nargs="*", metavar="PATH|ID", help=which)
    restore.flag("--all", help="put back everything that is in the quarantine")
    restore.flag("-y", "--yes", help=argparse.SUPPRESS)
    purge = commands.add(
        "purge",
        "delete files from the quarantine, to free their space",
        "This cannot be undone. Each file is first compared with its keeper again, and stays if "
        "that is gone, changed or damaged.",
        "--older-than 30d",
    )
    purge.add_argument("names", nargs="*", metavar="PATH|ID", help=which)
    purge.add_argument(
        "--older-than",
        type=_age,
        metavar="AGE",
        help="delete only what has been in the quarantine for this long: 12h, 30d, 8w or 1y",
    )
    _add_confirmation(purge)


def _upkeep(commands: _Commands) -> None:
    damaged = commands.add(
        "damaged",
        "list damaged files, and where their good copies are",
        "It changes no file; `dedupd clean --merge` puts the good copies in place. The exit code "
        "is 1 if any file is damaged.",
        "--scrub",
    )
    damaged.add_argument(
        "dirs", nargs="*", metavar="PATH", help="look only at this file or folder (default: all)"
    )
    mode = damaged.add_mutually_exclusive_group()
    mode.add_argument(
        "--scrub",
        action="store_true",
        help="first read every file in full; if you stop it, it goes on from there the next time",
    )
    mode.add_argument(
        "--accept", action="store_true", help="stop reporting the files that you name"
    )
    check = commands.add(
        "check",
        "check dedupd's own records, or a backup of the library",
        "It looks at the index, the quarantine and the log. The exit code is 1 if it finds a "
        "problem. To check your pictures, use `dedupd damaged`.",
    )
    words = "instead, list the files of the library that this folder lacks; it is only read"
    check.add_argument("--backup", metavar="DIR", help=words)
    check.flag("--repair", help="repair what can be repaired; on a terminal, it asks first")
    check.flag("-y", "--yes", help="do not ask")
    forget = commands.add(
        "forget",
        "remove folders from the index",
        "Their files stay as they are.",
        "/media/old-drive",
    )
    forget.add_argument(
        "dirs", nargs="+", metavar="DIR", help="a folder that `dedupd status` lists"
    )
    forget.flag("-y", "--yes", help=argparse.SUPPRESS)


def _finding(commands: _Commands) -> None:
    query = commands.add(
        "query",
        "do I have this already? Find a file's copies in the library",
        "The exit code is 1 if there are none.",
        "photo.jpg",
    )
    query.add_argument("files", nargs="+", metavar="FILE", help="a picture or a video")
    _add_limits(query)
    search = commands.add(
        "search",
        "find pictures that are like a picture, or fit some words",
        "It needs the `semantic` extra and setting.",
        '--text "a dog on a beach"',
    )
    wanted = search.add_mutually_exclusive_group(required=True)
    wanted.add_argument("--image", metavar="FILE", help="find pictures that are like this one")
    wanted.add_argument(
        "--text",
        metavar="WORDS",
        help="find pictures that fit these words (needs a SigLIP or CLIP model)",
    )
    _add_limits(search)


def _datasets(commands: _Commands) -> None:
    leaks = commands.add(
        "leaks",
        "find a dataset's test pictures that are in its training set",
        "Each folder is compared with those before it. The exit code is 1 if there is a leak.",
        "data/train data/val data/test",
    )
    leaks.add_argument("train", metavar="TRAIN", help="the folder of training pictures")
    leaks.add_argument("later", nargs="+", metavar="VAL", help="a validation or test folder")
    _add_limits(leaks)
    prune = commands.add(
        "prune",
        "thin out the copies and bursts in a dataset",
        "Unlike `clean`, it also removes pictures that are only similar. It just shows its plan "
        "unless you add --yes.",
        "data/train --keep 2",
    )
    prune.add_argument("dir", metavar="DIR", help="the folder to thin out")
    prune.flag("-y", "--yes", help="carry out the plan; the files go to the quarantine")
    prune.add_argument("--export", metavar="FILE", help="write the plan to a .jsonl or .csv file")
    prune.add_argument(
        "--keep",
        type=_positive,
        default=3,
        metavar="N",
        help="how many similar shots of one scene to keep (default: 3)",
    )
    for name, meaning in (("--near", "nearly the same"), ("--sibling", "shots of one scene")):
        words = f"how alike two pictures must be, from 0 to 1, to count as {meaning}"
        prune.add_argument(name, type=_cosine, metavar="COSINE", help=words)
    calibrate = commands.add(
        "calibrate",
        "measure how well each way of matching works on your pictures",
        "It makes altered copies of some of them, and reports precision and recall.",
    )
    calibrate.add_argument(
        "dir", nargs="?", metavar="DIR", help="a folder of pictures (default: generated ones)"
    )
    calibrate.add_argument(
        "--pairs",
        metavar="CSV",
        help="use your own pairs: each row has two files, and then `same` or `different`",
    )
    calibrate.add_argument(
        "--sample",
        type=_positive,
        metavar="N",
        help="how many pictures to make copies of (default: 100, or 400 generated ones)",
    )
    calibrate.add_argument("--plot", metavar="FILE", help="draw a chart as .png, .svg or .pdf")


def _add_choices(command: _Parser) -> None:
    command.add_argument(
        "dirs",
        nargs="*",
        metavar="DIR",
        help="only files in this folder may move; their keepers can also be in your library "
        "(default: the whole library)",
    )
    command.add_argument(
        "--prefer",
        action="append",
        metavar="DIR",
        help="make this folder part of your library, and keep the copy that is in it; you can give "
        "several, the best one first",
    )
    command.add_argument(
        "--kind",
        type=str.lower,
        choices=["exact", "all"],
        help="`exact` takes only files with identical bytes; `all`, the default, also takes "
        "shrunk, rotated and re-saved copies",
    )
    _add_merge(command)
    _add_likely(command)


def _add_sources(command: _Parser) -> None:
    command.add_argument(
        "dirs", nargs="+", metavar="SOURCE", help="a folder, or a zip or tar archive"
    )
    words = "make this folder part of your library; you can give several"
    command.add_argument("--prefer", action="append", metavar="DIR", help=words)
    words = "the folder for documents and all other files; `import` copies them there"
    command.add_argument("--rest", metavar="DIR", help=words)
    words = f"give up these kinds of file: {', '.join(_IGNORABLE)}"
    command.add_argument("--ignore", action="append", type=_kinds, metavar="WHY[,WHY]", help=words)
    words = "give up the files and folders that match, as in the setting exclude"
    command.add_argument("--exclude", action="append", metavar="PATTERN", help=words)
    _add_likely(command)


def _kinds(typed: str) -> list[str]:
    kinds = [each.strip().lower() for each in typed.split(",")]
    if unknown := [each for each in kinds if each not in _IGNORABLE]:
        raise argparse.ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(_IGNORABLE)}")
    return kinds


def _add_merge(command: _Parser) -> None:
    command.flag(
        "--merge",
        help="give the keeper the tags and sidecars that only its copies have, and replace it if "
        "a copy is better or it is damaged",
    )
    command.flag(
        "--keeper-wins", help="with --merge, use the keeper's value where two tags disagree"
    )


def _add_likely(command: _Parser) -> None:
    words = (
        "also accept what is likely but not proven: that a video is a re-encode of another, "
        "or that a damaged file showed the same picture as a whole one of another name"
    )
    command.flag("--likely", help=words)


def _add_page(command: _Parser) -> None:
    command.add_argument(
        "--port", type=_positive, default=0, help="serve on this port (default: any free one)"
    )
    command.flag("--no-browser", help="print the link instead of opening it")


def _add_confirmation(command: _Parser) -> None:
    command.flag("-y", "--yes", help="go ahead without asking")
    command.flag("--all", help="list every file, even if the plan is long")


def _add_limits(command: _Parser) -> None:
    command.add_argument(
        "--limit",
        type=_positive,
        default=10,
        metavar="N",
        help="show at most N matches (default: 10)",
    )
    command.add_argument(
        "--threshold",
        type=_cosine,
        metavar="COSINE",
        help="with the `semantic` extra: how alike two pictures must be, from 0 to 1",
    )


def _age(typed: str) -> float:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?(s|h|d|w|y)(ec|econd|our|ay|eek|ear)?s?", typed.lower())
    if typed == "0" or found:
        return float(found[1]) * _SECONDS[found[2]] if found else 0.0
    raise argparse.ArgumentTypeError(f"{typed!r} is not an age such as 12h, 30d, 8w or 1y")


def _positive(typed: str) -> int:
    if not typed.isdecimal() or not int(typed):
        raise argparse.ArgumentTypeError(f"{typed!r} is not a whole number above 0")
    return int(typed)


def _cosine(typed: str) -> float:
    with suppress(ValueError):
        if 0 < float(typed) <= 1:
            return float(typed)
    raise argparse.ArgumentTypeError(f"{typed!r} is not a number above 0 and at most 1")
