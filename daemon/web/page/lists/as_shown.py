"""The name by which the page asks for a group: it says how the group was displayed."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

from dedupd.daemon.planners.review.picks import Arranged
from dedupd.daemon.policy.files import File


class AsShown(NamedTuple):
    """A group at the moment when it was sent to the page."""

    id: str
    newest: int  # when its newest file was first seen. An action takes none newer.
    state: str | None  # None for a group that is first displayed in its plan

    def __str__(self) -> str:
        return f"{self.id}@{self.newest}@{self.state}"

    @classmethod
    def parse(cls, name: str) -> "AsShown":
        """What is no such name gives one that fits no group."""
        id, newest, state, *_ = *name.split("@"), "", ""
        return cls(id, int(newest[:20]) if newest.isdecimal() else -1, state)


def state_of(files: Iterable[File], arranged: Arranged | None) -> str:
    """It changes with a file's content, with the keeper, and with every tick."""
    contents = sorted((file.path, file.fingerprint.digest) for file in files)
    choice = arranged and (arranged.keeper.path, arranged.keeper.source, sorted(arranged.going))
    return hashlib.blake2b(ascii((contents, choice)).encode(), digest_size=8).hexdigest()
