"""`dedupd leaks`: list the pictures of a dataset that are also in an earlier split of it."""

import os
from argparse import Namespace
from collections import Counter
from itertools import permutations

from dedupd.daemon.cli import console
from dedupd.daemon.cli.commands.query import lines_of
from dedupd.daemon.cli.dataset_options import pictures_in, tools_for
from dedupd.daemon.settings import Settings
from dedupd.daemon.system import text
from dedupd.daemon.system.paths import is_within
from dedupd.index.comparison import Kind
from dedupd.index.datasets.leaks import find_leaks
from dedupd.index.errors import DedupdError


def main(args: Namespace, settings: Settings) -> int:
    folders = [args.train, *args.later]
    splits = [pictures_in(folder, settings, follow_links=True) for folder in folders]
    for inner, outer in permutations(map(os.path.realpath, folders), 2):
        if is_within(inner, outer):
            raise DedupdError(f"{inner} lies in {outer}; name folders that do not overlap")
    kinds = Counter[Kind]()
    with tools_for(args, settings) as tools:
        for path, found in find_leaks(splits, tools, args.limit):
            kinds[found[0].kind] += 1
            answer = {"file": path, "matches": [match.as_json() for match in found]}
            console.emit(answer) if args.json else console.say(*lines_of(answer))
    checked = text.count(sum(map(len, splits[1:])), "picture")
    verb = "matches" if kinds.total() == 1 else "match"
    summary = f"{kinds.total():,} of {checked} {verb} a picture in an earlier folder"
    if kinds:
        summary += ": " + ", ".join(f"{kinds[kind]:,} {kind}" for kind in Kind if kinds[kind])
    (console.warn if args.json else console.say)(summary)
    return 1 if kinds else 0
