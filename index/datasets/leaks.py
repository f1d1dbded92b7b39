"""Pictures of a later split that match one in an earlier split."""

from collections.abc import Iterator
from dataclasses import replace

from dedupd.index.comparison import SAME_BYTES, Side
from dedupd.index.datasets.temporary_index import TemporaryIndex, Tools
from dedupd.index.jobs import Task
from dedupd.index.match import matching
from dedupd.index.match.matching import Match


def find_leaks(
    splits: list[list[str]], tools: Tools, limit: int
) -> Iterator[tuple[str, list[Match]]]:
    """Paths may be links, as splits often are; they are reported as given."""
    given: dict[str, str] = {}
    with TemporaryIndex(tools) as scratch:
        for number, paths in enumerate(splits):
            sides = scratch.read(paths)
            if number:
                tasks = (_matches(scratch, side, limit) for side in sides.values())
                for path, found in scratch.each("comparing", list(sides), tasks):
                    if found:
                        yield (
                            path,
                            [replace(m, entry=replace(m.entry, path=given[m.path])) for m in found],
                        )
            if number < len(splits) - 1:
                for path, side in sides.items():
                    given.setdefault(side.path, path)
                scratch.add(sides.values())
                scratch.embed()


def _matches(scratch: TemporaryIndex, side: Side, limit: int) -> Task[list[Match]]:
    found = yield from matching.matches(scratch.catalog, side, scratch.tools.search, limit)
    if scratch.semantic:
        found = yield from scratch.semantic.add_similar(side, found, limit)
    if linked := scratch.catalog.entry(side.path):  # both splits link to one file
        found.insert(0, Match(linked, side.fingerprint, SAME_BYTES))
    return found[:limit]
