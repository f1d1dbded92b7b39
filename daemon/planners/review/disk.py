"""Read the library's files as they are at this moment."""

import os
from contextlib import suppress
from functools import cache
from operator import attrgetter

from dedupd.daemon.engine.context import Context
from dedupd.daemon.policy.files import File
from dedupd.index.errors import ChangedError
from dedupd.index.storage.catalog import path_key

# All of a file that a decision on it goes by, beside its content.
DECIDING = attrgetter("stamp", "marks", "companions", "place", "tags", "links", "belongs_to")


def file_id(path: str) -> str:
    return path_key(path).hex()


class Disk:
    """Reads files as they are now. It looks at each folder once, so it serves for one pass."""

    def __init__(self, context: Context) -> None:
        self._context, self._place = context, cache(context.place_if_counted)
        self._facts = context.facts.for_one_pass()

    def file(self, path: str) -> File | None:
        """None if it is gone, offline, excluded, or not as it was indexed."""
        catalog = self._context.catalog
        with suppress(ChangedError, OSError):
            entry, place = catalog.entry(path), self._place(os.path.dirname(path))
            if entry and place and (fingerprint := catalog.picture(entry.picture)):
                file = self._facts.of_entry(entry, fingerprint, place)
                return None if file.is_excluded else file
        return None
