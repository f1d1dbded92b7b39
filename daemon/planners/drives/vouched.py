"""Remember what each proof of a long pass rests on, so that the verdict can check it again."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dedupd.daemon.quarantine.snapshot import stamp_now

if TYPE_CHECKING:
    from dedupd.daemon.quarantine.proof import Proof


class Vouched:
    """It keeps only paths and a hash of their stamps, since a drive may have a million files."""

    def __init__(self) -> None:
        self._grounds: dict[str, tuple[int, tuple[str, ...]]] = {}

    def __contains__(self, path: str) -> bool:
        return path in self._grounds

    def add(self, proof: "Proof") -> None:
        stamps = proof.seen.stamps
        self._grounds[proof.path] = hash(tuple(stamps.values())), tuple(stamps)

    def lapsed(self) -> Iterator[str]:
        """The files for which something has changed since they were proven."""
        for path, (stamps, paths) in self._grounds.items():
            if hash(tuple(map(stamp_now, paths))) != stamps:
                yield path
