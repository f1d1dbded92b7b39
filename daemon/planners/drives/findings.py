"""What is found of one file on a drive: that it is safe, or why it would be lost."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TYPE_CHECKING

from dedupd.daemon.exports.reader import Standing
from dedupd.daemon.policy.files import File
from dedupd.daemon.quarantine.snapshot import stamp_now
from dedupd.daemon.system.tags import Tags, tags_of
from dedupd.index.metadata.model.described import Listed
from dedupd.index.records import Stamp

if TYPE_CHECKING:
    from dedupd.daemon.quarantine.proof import Proof


class Vouched:
    """It keeps only paths and a hash of their stamps, since a drive may have a million files."""

    def __init__(self) -> None:
        self._grounds: dict[str, tuple[int, tuple[str, ...]]] = {}
        self._withheld: dict[str, Stamp | None] = {}
        self._others: dict[str, Stamp | None] = {}
        self._folders: dict[str, Tags] = {}

    def __contains__(self, path: str) -> bool:
        return path in self._grounds

    def add(self, proof: "Proof") -> None:
        stamps = proof.seen.stamps
        self._grounds[proof.path] = hash(tuple(stamps.values())), tuple(stamps)

    def add_given_up(self, path: str) -> None:
        self._grounds[path] = hash((stamp_now(path),)), (path,)

    def add_withheld(self, path: str) -> None:
        """It is given up for being deleted or private, which its note may cease to say."""
        self._withheld[path] = stamp_now(path)

    def add_other(self, path: str) -> None:
        """It is given up for being no picture, which it may yet become."""
        self._others[path] = stamp_now(path)

    def changed_others(self) -> Iterator[str]:
        return (path for path, stamp in self._others.items() if stamp_now(path) != stamp)

    def tags_of_folder(self, folder: str) -> Tags:
        """From now on they are relied on."""
        if folder not in self._folders:
            self._folders[folder] = tags_of(folder)
        return self._folders[folder]

    def lapsed(self) -> Iterator[str]:
        """The files and folders for which something has changed since they were judged."""
        yield from (path for path, stamp in self._withheld.items() if stamp_now(path) != stamp)
        yield from (path for path, tags in self._folders.items() if tags_of(path) != tags)
        for path, (stamps, paths) in self._grounds.items():
            if hash(tuple(map(stamp_now, paths))) != stamps:
                yield path


class MissingReason(StrEnum):
    """Why a file would be lost."""

    NEW = "new"
    BETTER = "better"
    ADDS = "adds"
    ELSEWHERE = "elsewhere"
    DELETED = "deleted"
    PRIVATE = "private"
    SYSTEM = "system"
    CLOUD = "cloud"
    OTHER = "other"
    UNREADABLE = "unreadable"


NEEDS_INCLUDE = (
    MissingReason.DELETED,
    MissingReason.PRIVATE,
    MissingReason.SYSTEM,
)  # `import` takes these only if asked to


@dataclass(frozen=True, slots=True)
class Missing:
    """One file that the library does not wholly hold."""

    path: str
    why: MissingReason
    reason: str
    match: str = ""  # the closest indexed file
    file: File | None = None  # if it is a picture or a video that could be copied
    keeper: File | None = None  # the library's file of the same picture, which lacks something
    would_count_if_preferred: bool = False  # the match is outside the library, or in a store
    is_a_deleted_document: bool = False  # or any other file in a trash that is no picture
    is_unsure: bool = False  # it is private only by a guess
    is_copied_along: bool = False  # it is a related file of a picture that could be copied
    besides: tuple[str, ...] = ()  # what else the keeper lacks
    goes_with: tuple[str, ...] = ()  # the pictures that it is a thumbnail of, or describes

    def with_standing(self, standing: str, reason: str) -> "Missing":
        is_unsure = standing == Standing.UNSURE
        why = MissingReason.PRIVATE if is_unsure else MissingReason(standing)
        file = self.file if why in NEEDS_INCLUDE else None
        return replace(self, why=why, reason=reason, file=file, is_unsure=is_unsure)

    def as_json(self) -> dict[str, str | None]:
        return {
            "file": self.path,
            "why": self.why,
            "match": self.match or None,
            "reason": self.reason,
        }


@dataclass(frozen=True, slots=True)
class Safe:
    """A picture whose keeper holds everything that it and its companions do."""

    proof: "Proof"
    companions: tuple[str, ...] = ()
    # Of those, the clips and RAW files for which the library has all that their folder's notes say.
    described: tuple[str, ...] = ()
    temporary_folder: str = ""
    listed: tuple[Listed, ...] = ()  # what its folder's notes said of it and its companions
    surroundings: int = 0  # a hash of all that its name tied it to, as it was then

    @property
    def keeper(self) -> str:
        """Empty for a thumbnail, of which the library has no copy."""
        return "" if self.proof.kind == "thumbnail" else self.proof.keeper
