"""A small, private folder for the members of archives that are being worked on just now."""

import os
import secrets
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

from dedupd.daemon.system import durable
from dedupd.daemon.system.locks import is_locked, locked
from dedupd.index.formats import suffix_of

WINDOW_BYTES = 128 << 20
_LOCK = "lock"


class Spool:
    """Keeps the latest members as files, up to WINDOW_BYTES, and any that is in use.

    It lies in the state folder, since a NAS may keep /tmp in memory.
    """

    def __init__(self, state_dir: str) -> None:
        self._parent, self._folder = os.path.join(state_dir, "spool"), ""
        self._files: dict[str, tuple[str, int]] = {}  # its path and size, the oldest first
        self._users, self._bytes = Counter[str](), 0
        self._stack, self._notes = ExitStack(), list[IO[bytes]]()

    def folder(self) -> str:
        if not self._folder:
            durable.make_folders(self._parent, 0o700)
            with locked(os.path.join(self._parent, _LOCK)):
                self._remove_abandoned()
                self._folder = tempfile.mkdtemp(dir=self._parent)
                self._stack.callback(shutil.rmtree, self._folder, ignore_errors=True)
                self._stack.enter_context(locked(os.path.join(self._folder, _LOCK)))
            notes = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
            self._notes.append(self._stack.enter_context(notes))
        return self._folder

    def _remove_abandoned(self) -> None:
        for item in os.scandir(self._parent):
            if item.is_dir() and not is_locked(os.path.join(item.path, _LOCK)):
                shutil.rmtree(item.path, ignore_errors=True)

    def path_of(self, member: str) -> str:
        """Empty if the member is not here."""
        return self._files.get(member, ("", 0))[0]

    def put(self, member: str, chunks: Iterable[bytes]) -> str:
        path = os.path.join(self.folder(), secrets.token_hex(8) + suffix_of(member)[:16])
        try:
            with open(path, "xb") as file:
                file.writelines(chunks)
                self._files[member] = path, file.tell()
                self._bytes += file.tell()
        except BaseException:
            with suppress(OSError):
                os.unlink(path)
            raise
        return path

    def put_lasting(self, chunks: Iterable[bytes]) -> str:
        path = self.put(key := secrets.token_hex(8), chunks)
        self._bytes -= self._files.pop(key)[1]
        return path

    @contextmanager
    def using(self, member: str) -> Iterator[None]:
        self._users[member] += 1
        try:
            yield
        finally:
            self._users[member] -= 1
            if not self._users[member]:
                del self._users[member]
            self._trim()

    def is_full(self) -> bool:
        """Whether the members in use take all the room."""
        return sum(self._files.get(each, ("", 0))[1] for each in self._users) > WINDOW_BYTES

    def _trim(self) -> None:
        while self._bytes > WINDOW_BYTES:
            if not (oldest := next((m for m in self._files if m not in self._users), "")):
                return
            path, size = self._files.pop(oldest)
            self._bytes -= size
            with suppress(FileNotFoundError):
                os.unlink(path)

    def keep(self, note: bytes) -> slice:
        """Keep a few bytes, such as a sidecar's, until the end."""
        self.folder()
        start = self._notes[0].seek(0, os.SEEK_END)
        return slice(start, start + self._notes[0].write(note))

    def kept(self, place: slice) -> bytes:
        self._notes[0].seek(place.start)
        return self._notes[0].read(place.stop - place.start)

    def close(self) -> None:
        self._stack.close()
