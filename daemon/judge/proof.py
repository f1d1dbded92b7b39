"""Read every file of a decision now, since a keeper may have rotted since it was indexed."""

from collections.abc import Mapping
from dataclasses import dataclass

from dedupd.daemon.judge.decision import Decision
from dedupd.daemon.quarantine.mover import require_unchanged
from dedupd.daemon.quarantine.record import Part
from dedupd.index import jobs
from dedupd.index.errors import ChangedError
from dedupd.index.formats import suffix_of
from dedupd.index.jobs import Task
from dedupd.index.match.matching import holds_all_of
from dedupd.index.records import Stamp


@dataclass(frozen=True, slots=True)
class Proof:
    """The digest and the stamp of each file that was read."""

    digests: Mapping[str, bytes]
    stamps: Mapping[str, Stamp]

    def require_unchanged(self) -> None:
        require_unchanged(self.stamps)

    def require(self, path: str, digest: bytes) -> None:
        if self.digests[path] != digest:
            raise ChangedError(path)

    def part(self, read_at: str, keeper: str, path: str, held: str) -> Part:
        """Describes the file at `read_at`, and its keeper, for the quarantine's record."""
        ours = self.digests[read_at], self.stamps[read_at].size
        return Part(path, held, *ours, keeper, self.digests[keeper], self.stamps[keeper].size)


def read_now(paths: list[str], size: int) -> Task[Proof]:
    if not (paths := list(dict.fromkeys(paths))):
        return Proof({}, {})
    try:
        results = yield jobs.hashing(paths, size)
    except FileNotFoundError as error:
        raise ChangedError(error.filename or paths[0]) from None
    digests, stamps = zip(*results, strict=True)
    return Proof(dict(zip(paths, digests, strict=True)), dict(zip(paths, stamps, strict=True)))


def prove(decision: Decision) -> Task[Proof]:
    """Raises ChangedError unless each file is the one that was decided on."""
    file, keeper = decision.file, decision.keeper
    needed = {*decision.twins.values(), *([keeper.sidecar] if decision.in_sidecar else [])}
    companions = [*file.companions, *(each for each in keeper.companions if each.path in needed)]
    paths = [file.path, keeper.side.path, *(each.path for each in companions)]
    proof = yield from read_now(paths, 2 * file.size + keeper.stamp.size)
    proof.require(file.path, file.fingerprint.digest)
    proof.require(keeper.side.path, keeper.fingerprint.digest)
    for path, stamp in ((file.path, file.stamp), *((c.path, c.stamp) for c in companions)):
        if proof.stamps[path] != stamp:
            raise ChangedError(path)
    for ours, theirs in decision.twins.items():
        # Those were read to decide, and have kept their stamps since.
        is_held = (
            suffix_of(ours) in (".json", ".xmp") or proof.digests[ours] == proof.digests[theirs]
        )
        if not (is_held or (yield from holds_all_of(theirs, ours))):
            raise ChangedError(theirs)
    return proof


def keeper_of(path: str, decision: Decision) -> str:
    """The file that stays instead of `path`, which is the decision's file or a companion."""
    keeper = decision.keeper
    in_sidecar = decision.in_sidecar and path == decision.file.sidecar
    return decision.twins.get(path, keeper.sidecar if in_sidecar else keeper.side.path)
