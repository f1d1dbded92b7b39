"""Draw the pictures of a source for the browser, those inside archives too."""

import threading
from collections import OrderedDict
from collections.abc import Iterable
from contextlib import ExitStack, closing, suppress

from dedupd.daemon.policy.files import File
from dedupd.daemon.sources import archive
from dedupd.daemon.sources.archive import Archive
from dedupd.daemon.sources.member import Member
from dedupd.daemon.sources.mounted import Mounted
from dedupd.daemon.sources.tars import Tar
from dedupd.daemon.web.page.pictures.cards import GoneError
from dedupd.daemon.web.page.pictures.renditions import Rendition, Renditions
from dedupd.index import blob, system
from dedupd.index.comparison import Side
from dedupd.index.errors import ChangedError, DedupdError, UnreadableError
from dedupd.index.records import Stamp

_LARGEST_MEMBER = 256 << 20  # it is read into memory
_SIDE_FROM_A_STREAM, _MOST_FROM_STREAMS = 720, 600


class Previews:
    """A compressed tar archive can only be read from its start, which may take many minutes.

    So no request waits for one. A thread draws the pictures of the latest screen in one pass.
    """

    def __init__(self, mounted: Mounted, renditions: Renditions) -> None:
        self._members, self._renditions = mounted.members, renditions
        self._lock, self._in_memory = threading.Lock(), threading.Semaphore(2)
        self._wanted: dict[str, File] = {}
        self._from_streams: OrderedDict[str, Rendition | None] = OrderedDict()
        self._is_unpacking = False

    def drawn(self, file: File, side: int) -> Rendition:
        member = self._members.get(file.path)
        if not member:
            if blob.stamp_of(file.path)[:2] != file.stamp[:2]:  # the size and mtime
                raise ChangedError(file.path)
            picture = Side(blob.file_shown_at(file.path), file.fingerprint)
            return self._renditions.thumbnail(picture, side, 0)
        if not member.source.is_stream:
            with self._in_memory, closing(_own_reader(member.source)) as reader:
                return self._of_member(file, member, reader, side)
        if not (rendition := self._from_streams.get(file.path)):
            raise GoneError("there is no preview of that picture")
        return rendition

    def awaited(self, files: Iterable[File]) -> set[str]:
        """The paths of those that cannot be drawn yet. Any that were awaited before must wait."""
        with self._lock:
            self._wanted = {}
            for file in files:
                if file.path in self._from_streams:
                    self._from_streams.move_to_end(file.path)
                elif (member := self._members.get(file.path)) and member.source.is_stream:
                    self._wanted[file.path] = file
            if self._wanted and not self._is_unpacking:
                self._is_unpacking = True
                threading.Thread(target=self._unpack, daemon=True).start()
            return set(self._wanted)

    def _unpack(self) -> None:
        readers, last = dict[str, Archive](), ("", 0)
        with ExitStack() as stack:
            while file := self._next_after(last):
                member, rendition, last = self._members[file.path], None, self._place(file)
                with suppress(DedupdError, OSError):
                    if (path := member.source.path) not in readers:
                        readers[path] = stack.enter_context(closing(_own_reader(member.source)))
                    rendition = self._of_member(file, member, readers[path], _SIDE_FROM_A_STREAM)
                with self._lock:
                    self._wanted.pop(file.path, None)
                    self._from_streams[file.path] = rendition
                    if len(self._from_streams) > _MOST_FROM_STREAMS:
                        self._from_streams.popitem(last=False)

    def _next_after(self, last: tuple[str, int]) -> File | None:
        with self._lock:
            self._is_unpacking = bool(self._wanted)
            files = self._wanted.values()
            return min(files, key=lambda f: (self._place(f) < last, self._place(f)), default=None)

    def _place(self, file: File) -> tuple[str, int]:
        member = self._members[file.path]
        return member.source.path, member.header.position

    def _of_member(self, file: File, member: Member, reader: Archive, side: int) -> Rendition:
        if member.header.size > _LARGEST_MEMBER:
            raise UnreadableError("it is too large for a preview from an archive")
        if Stamp.of(system.stat(member.archive)) != Stamp.of(member.source.on_disk.status):
            raise ChangedError(member.archive)
        try:
            with reader.open(member.header) as opened:
                data = opened.read()
        except archive.DAMAGE as error:
            raise archive.damage(error) from None
        return self._renditions.thumbnail(Side(file.path, file.fingerprint, data), side, 0)


def _own_reader(source: Archive) -> Archive:
    """The import keeps its place in a tar archive. A zip file is opened anew for each member."""
    if isinstance(source, Tar):
        return Tar(source.path, source.is_stream, source.file, source.outer)
    return source
