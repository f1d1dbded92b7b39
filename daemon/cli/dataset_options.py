"""What `leaks`, `prune` and `calibrate` share: listing a folder, and setting up their tools."""

import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from dedupd.daemon.cli import console
from dedupd.daemon.roots.exclusions import Exclusions
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import pool_for
from dedupd.daemon.system import text
from dedupd.index import system
from dedupd.index.datasets.temporary_index import Tools
from dedupd.index.errors import ChangedError, DedupdError, ModelError, StoreError
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of
from dedupd.index.imaging.files import format_of
from dedupd.index.semantic.model import locate


def pictures_in(folder: str, settings: Settings, follow_links: bool) -> list[str]:
    top = os.path.abspath(os.path.expanduser(folder))
    if not folder or not os.path.isdir(top):
        raise DedupdError(f"{folder!r} is not a folder; check the name")
    skips, found = Exclusions(settings.exclude, []).skips, []

    def walk(parent: str, ancestors: frozenset[str]) -> None:
        with system.scandir(parent) as listing:
            items = sorted(listing, key=lambda item: item.name)
        for item in items:
            if (item.is_symlink() and not follow_links) or skips(
                top, item.path, item.name, item.is_dir()
            ):
                continue
            if item.is_dir():
                if (real := os.path.realpath(item.path)) not in ancestors:
                    walk(item.path, ancestors | {real})
            elif _is_media(item):
                found.append(item.path)

    walk(top, frozenset([os.path.realpath(top)]))
    if not found:
        raise DedupdError(f"there are no pictures in {top}")
    return found


def _is_media(item: system.Entry) -> bool:
    if suffix_of(item.name) in MEDIA_SUFFIXES:
        return item.is_file() or not os.path.exists(item.path)  # a broken link is reported later
    with suppress(OSError, ChangedError):
        return item.is_file() and format_of(os.path.realpath(item.path)) is not None
    return False


@contextmanager
def tools_for(args: Namespace, settings: Settings) -> Iterator[Tools]:
    model = settings.semantic.model if settings.semantic.enabled else None
    if model:
        try:
            locate(model)
        except ModelError as error:
            console.warn(f"using hashes alone: {error}")
            model = None

    def unreadable(path: str, error: OSError | DedupdError) -> None:
        if isinstance(error, StoreError | ModelError):
            raise error
        console.warn(
            f"skipped {path}: {error.strerror if isinstance(error, OSError) else text.cause(error)}"
        )

    threshold = getattr(args, "threshold", None) or settings.semantic.threshold
    with pool_for(settings) as pool:
        yield Tools(pool.map, settings.match.search, model, threshold, console.Stages(), unreadable)
