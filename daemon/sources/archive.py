"""What zip and tar archives have in common: their members, and the limits on those."""

import lzma
import os
import stat
import struct
import tarfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from dedupd.daemon.system import text
from dedupd.daemon.system.attributes import Extended
from dedupd.daemon.system.paths import as_one_step
from dedupd.index import system
from dedupd.index.errors import UnreadableError

MOST_MEMBERS = 300_000  # a Takeout of 50 GB has about 100,000
MOST_MEMBER_BYTES = 256 << 30
MOST_NAME_BYTES, MOST_DEPTH = 4096, 100  # of one member, with its folders
# These are kept in memory, and a name of a few bytes can bring a hundred folders with it.
MOST_FOLDERS, MOST_LISTED_BYTES = 100_000, 64 << 20
# Pictures and videos hardly shrink, but a small scan of a blank page does.
MOST_RATIO, BYTES_AT_ANY_RATIO = 200, 64 << 20
# What the standard library raises for an archive that is damaged.
DAMAGE = (
    *(struct.error, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(EOFError, OSError, ValueError, OverflowError),
)
TOO_MANY = f"it has more than {MOST_MEMBERS:,} members, which is past the limit"
TOO_PACKED = f"it would expand more than {MOST_RATIO} times, which is past the limit"
A_LINK = "it is a link or a special file"
_MOST_FACTS, _MOST_LOOSE_ATTRIBUTES = 8, 1000  # kinds of them that are remembered
_SHOWN_LETTERS, _BYTES_AN_OBJECT = 200, 100


@dataclass(frozen=True, slots=True)
class MemberHeader:
    """What an archive says of one of its members."""

    name: str  # with forward slashes
    size: int
    mtime: float
    position: int  # where it lies in the archive, and so its turn
    problem: str = ""  # why it is not read
    attributes: Extended = ()
    has_guessed_name: bool = False


def header_of(
    name: str, size: int, mtime: float, position: int, problem: str, attributes: Extended = ()
) -> MemberHeader:
    """With the checks that hold for every kind of archive."""
    steps = [as_one_step(step) for step in name.split("/") if step not in ("", ".")]
    if len(steps) > MOST_DEPTH + 1 or len(name.encode(errors="replace")) > MOST_NAME_BYTES:
        limits = f"{MOST_NAME_BYTES:,} bytes or {MOST_DEPTH} folders"
        return MemberHeader(
            _shortened(name), size, 0, position, f"its name is past the limit of {limits}"
        )
    has_drive = len(name) > 2 and name[0].isalpha() and name[1:3] == ":/"
    if name.startswith("/") or has_drive or ".." in steps or not steps or "\0" in name:
        return MemberHeader(name, size, 0, position, "its name leads out of the archive")
    if size > MOST_MEMBER_BYTES:
        problem = problem or f"it is larger than the limit of {text.size(MOST_MEMBER_BYTES)}"
    return MemberHeader(
        "/".join(steps), size, min(max(mtime, 0), 2**37), position, problem, attributes
    )


def _within_limits(headers: Iterator[MemberHeader]) -> Iterator[MemberHeader]:
    folders, listed = {""}, 0
    for header in headers:
        folder = "" if header.problem else header.name
        listed += len(header.name)
        listed += sum(
            len(name) + len(value) + _BYTES_AN_OBJECT for name, value in header.attributes
        )
        while (folder := folder.rpartition("/")[0]) not in folders:
            folders.add(folder)
            listed += len(folder)
        if len(folders) > MOST_FOLDERS + 1:
            raise UnreadableError(f"it has more than {MOST_FOLDERS:,} folders, past the limit")
        if listed > MOST_LISTED_BYTES:
            limit = f"{MOST_LISTED_BYTES >> 20} MB"
            raise UnreadableError(f"its names and attributes are past the limit of {limit}")
        yield header


def _shortened(words: str) -> str:
    return words if len(words) <= _SHOWN_LETTERS else words[:_SHOWN_LETTERS] + "..."


def is_too_packed(size: int, packed_size: int) -> bool:
    return size > max(BYTES_AT_ANY_RATIO, MOST_RATIO * packed_size)


class Archive(ABC):
    """One archive. Damage is raised as UnreadableError, or noted in `problem`."""

    # Whether going back to an earlier member means reading the archive again from its start.
    is_stream = False
    has_guessed_name = False  # as a member of another
    may_start_again = False  # such an archive is read a second time only to copy from it

    def __init__(self, path: str, file: str = "", outer: "Archive | None" = None) -> None:
        """`file` has its bytes, if it is a member of an `outer` archive."""
        self.path, self.file, self.outer = path, file or path, outer
        self.status, self.on_disk = system.stat(self.file), outer or self
        self.problem = ""  # why it may hold more than `headers` gives
        # What no imported file can carry, and the first member that has it, or else nothing.
        self.facts: dict[str, str] = {}
        self.loose_attributes: dict[str, str] = {}  # the same for the attributes of its folders

    def note_stray(self, where: str) -> None:
        self.problem = self.problem or f"it has bytes that belong to no member, {where}"

    def note_fact(self, what: str, member: str = "") -> None:
        if len(self.facts) < _MOST_FACTS:
            self.facts.setdefault(_shortened(what), _shortened(member))

    def note_loose_attributes(self, attributes: Extended, folder: str) -> None:
        for name, _ in attributes:
            if len(self.loose_attributes) < _MOST_LOOSE_ATTRIBUTES:
                self.loose_attributes.setdefault(_shortened(name), _shortened(folder))
            else:
                self.note_fact("the attributes", folder)

    def read_the_rest(self) -> None:  # noqa: B027
        """Only after this are `problem` and `facts` complete. It reads what nobody has read yet."""

    def headers(self) -> Iterator[MemberHeader]:
        """Its files in order. A member can be opened at no cost while it is the latest."""
        try:
            yield from _within_limits(self._headers())
        except UnreadableError as error:
            self.problem = str(error)
        except DAMAGE as error:
            self.problem = str(damage(error))

    @abstractmethod
    def _headers(self) -> Iterator[MemberHeader]: ...

    @abstractmethod
    def open(self, header: MemberHeader) -> IO[bytes]: ...

    @abstractmethod
    def close(self) -> None: ...

    def status_of(self, header: MemberHeader) -> os.stat_result:
        """As if the member were a file with the archive's owner and permissions."""
        own, mtime = self.status, int(header.mtime)
        inode = 2**63 + hash((own.st_ino, header.position)) % 2**62  # far from any real file's
        mode = stat.S_IFREG | own.st_mode & 0o666
        fields = mode, inode, own.st_dev, 1, own.st_uid, own.st_gid, header.size, mtime, mtime, 0
        times = {"st_mtime": mtime, "st_mtime_ns": mtime * 10**9, "st_ctime_ns": own.st_ctime_ns}
        return os.stat_result(fields, times)


def damage(error: Exception) -> UnreadableError:
    if isinstance(error, EOFError):
        return UnreadableError("the archive is cut short")
    cause = error.strerror if isinstance(error, OSError) else None
    return UnreadableError(f"the archive is damaged or cannot be read ({cause or error})")
