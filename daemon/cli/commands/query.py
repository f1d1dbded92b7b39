"""`dedupd query`: list the files in the library that match each of the given files."""

import os
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from dedupd.daemon.cli import console
from dedupd.daemon.engine.query import Answers
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.daemon.system import text
from dedupd.index.errors import DedupdError, StoreError
from dedupd.index.jobs import Task, run_here
from dedupd.index.match import matching

# Starting workers costs more than they save on fewer files than this.
_WORTH_WORKERS = 4


def main(args: Namespace, settings: Settings) -> int:
    matched = failed = False
    with StateFolder(settings) as state:
        if args.threshold and not settings.semantic.enabled:
            console.warn("--threshold has no effect, because the setting semantic.enabled is off")
        answers = Answers(state.context, state.settings.semantic, console.warn)
        tasks = (_answer(state, answers, name, args) for name in args.files)
        for name, answer in zip(args.files, _results(settings, tasks, args), strict=True):
            if isinstance(answer, StoreError):
                raise answer
            if isinstance(answer, OSError | DedupdError):
                failed = True
                cause = answer.strerror if isinstance(answer, OSError) else answer
                console.warn(f"cannot read {name}: {cause}")
                if args.json and len(args.files) > 1:
                    console.emit(
                        {"file": os.path.abspath(name), "matches": [], "error": str(cause)}
                    )
            elif isinstance(answer, dict):
                matched |= bool(answer["matches"])
                console.emit(answer) if args.json else console.say(*lines_of(answer))
    return 2 if failed else 0 if matched else 1


def _answer(
    state: StateFolder, answers: Answers, name: str, args: Namespace
) -> Task[dict[str, Any]]:
    if os.path.exists(name) and not os.path.isfile(name):
        raise DedupdError("it is not a regular file; name a picture or a video")
    subject = yield from matching.side_of_file(state.catalog, name)
    return (yield from answers.about(os.path.abspath(name), subject, args.limit, args.threshold))


def _results(
    settings: Settings, tasks: Iterator[Task[dict[str, Any]]], args: Namespace
) -> Iterator[dict[str, Any] | Exception]:
    if len(args.files) >= _WORTH_WORKERS:
        with pool_for(settings) as pool:
            yield from pool.map(tasks)
        return
    for task in tasks:
        try:
            yield run_here(task, settings.limits)
        except (DedupdError, OSError) as error:
            yield error


def lines_of(answer: dict[str, Any]) -> list[str]:
    """Put one file's matches into words for the terminal."""
    found = answer["matches"]
    counted = text.count(len(found), "match", "matches") if found else "no match"
    lines = [f"{answer['file']}: {counted}"]
    for match in found:
        lines.append(f"  {match['kind']:8} {match['path']}")
        likeness = f" (likeness {match['cosine']} of 1)" if "cosine" in match else ""
        lines.append(f"           {match['reason']}{likeness}")
        if match.get("moves"):
            lines.append("           Your file adds nothing to this one.")
        elif match.get("why_not") and match["why_not"] != match["reason"]:
            lines.append(f"           dedupd would keep your file too: {match['why_not']}.")
    return lines
