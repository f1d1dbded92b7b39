"""All that the daemon needs of an operating system, beyond what `index/system` has."""

import os
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from socket import socket
from typing import Any, NamedTuple

from dedupd.index.errors import DedupdError

# Linux starts the names of ordinary attributes with this. On the others we add it.
USER = "user."


class CannotShareError(DedupdError):
    """The filesystem cannot share blocks, or the two files are on different filesystems."""


class Service(NamedTuple):
    """A file that tells the system to run the daemon, and the commands that put it in force."""

    manager: str
    path: str
    content: bytes
    start: list[list[str]]
    stop: list[list[str]]


class System(ABC):
    """A method with a body here is for something that only some systems can do."""

    # Names and folders

    observer = "portable"  # the module in pipeline/watch that hears of changes
    has_windows_names = False  # on every filesystem
    has_other_spellings = True  # a folder can usually be opened in another case or Unicode form
    longest_path: int  # in bytes
    quarantine_mode = 0o700

    @abstractmethod
    def own_folder(self, kind: str) -> str:
        """Where dedupd's `state` or `config` belongs."""

    @abstractmethod
    def short_lived_folders(self, home: str) -> list[str]:
        """The user's caches and trash."""

    @abstractmethod
    def mount_table(self) -> dict[str, str]:
        """The type of each filesystem, by where it is mounted."""

    def server_of(self, mount_point: str) -> str:
        """The numeric address of an NFS or SMB share's server."""
        return ""

    @abstractmethod
    def filesystem_id(self, path: str) -> int: ...

    @abstractmethod
    def birth_of(self, path: str) -> int:
        """When it was made, in nanoseconds, or 0. This tells apart two files with one inode."""

    @abstractmethod
    def exists(self, path: str) -> bool:
        """Like os.path.lexists, and quicker where the answer is mostly no."""

    def stored_name(self, path: str) -> str:
        """The file's name as its folder spells it, without listing that. Empty if not known."""
        return ""

    @abstractmethod
    def may_write_in(self, folder: str) -> bool: ...

    def sentinel_on(self, folder: str) -> int | None:
        """A descriptor that becomes readable when the folder is unmounted, moved or deleted."""
        return None

    # Changing files

    @abstractmethod
    def rename_exclusively(self, source: str, target: str) -> None:
        """Raises FileExistsError if `target` exists. Not every filesystem can do this."""

    @abstractmethod
    def replace(self, source: str, target: str) -> None:
        """For dedupd's own files, which another of its processes may be reading."""

    @abstractmethod
    def unlink(self, path: str) -> None:
        """Even if the file is marked as read-only."""

    def sync(self, descriptor: int) -> None:
        os.fsync(descriptor)

    @abstractmethod
    def sync_folder(self, folder: str) -> None: ...

    def release_cache(self, descriptor: int) -> None:
        """Have the system start to write the file out, and forget the parts that are written.

        So many files can be on their way to the disk before the first is synced. After a sync, it
        makes the next read come from the disk.
        """
        return

    def share_blocks(self, keeper: str, copy: str) -> None:
        """The kernel compares the two under a lock, so this cannot change either's content."""
        raise CannotShareError

    def is_open_for_writing(self, path: str) -> bool:
        """By another program. Where the system cannot tell, this is False."""
        return False

    def is_in_use(self, path: str) -> bool:
        """Whether another program has it open in such a way that it must not be moved."""
        return self.is_open_for_writing(path)

    def is_about_a_busy_file(self, error: OSError) -> bool:
        return False

    # Owners, rights and attributes

    @abstractmethod
    def attribute_names(self, path: str) -> list[str]:
        """A file's extended attributes or streams."""

    @abstractmethod
    def attribute_of(self, path: str, name: str) -> bytes:
        """Raises OSError if it has no such attribute, with ENOTSUP if no file there can."""

    @abstractmethod
    def set_attribute(self, descriptor: int, name: str, value: bytes) -> None: ...

    @abstractmethod
    def has_much_room(self, descriptor: int) -> bool:
        """ext4 also says "no space" of attributes that do not fit in one block."""

    @abstractmethod
    def own_user(self) -> int: ...

    @abstractmethod
    def set_mode(self, file: str | int, mode: int) -> None: ...

    @abstractmethod
    def set_owner(self, file: str | int, uid: int, gid: int) -> None:
        """As far as our rights allow: an ordinary user may change only the group."""

    @abstractmethod
    def set_date(self, descriptor: int, mtime_ns: int) -> None: ...

    @abstractmethod
    def open_folder(self, folder: str) -> int:
        """To set its attributes. It refuses a link, for which its owner could swap it."""

    @abstractmethod
    def keep_private(self, path: str) -> None:
        """Only this user may read the file."""

    def hide(self, path: str) -> None:
        """For a name that begins with a dot."""
        return

    # Locks, which the kernel frees however a process ends

    @abstractmethod
    def lock(self, descriptor: int, is_exclusive: bool, wait: bool) -> None:
        """Raises BlockingIOError if it is taken and `wait` is false."""

    file_for_claims: str  # which every user and every sandbox sees, and may read

    @abstractmethod
    def claim(self, descriptor: int, byte: int) -> None:
        """Take a shared lock on one byte."""

    @abstractmethod
    def is_claimed(self, descriptor: int, start: int, length: int) -> bool: ...

    # Processes

    stop_signals: tuple[int, ...]
    reload_signals: tuple[int, ...] = ()

    def hold_back_reloads(self, is_held: bool) -> None:
        return

    @abstractmethod
    def start(
        self, command: list[str], sockets: Sequence[socket], is_apart: bool, **options: Any
    ) -> "subprocess.Popen[bytes]":
        """Starts Python, and hands it the `sockets`. If it `is_apart`, Ctrl-C does not reach it."""

    @abstractmethod
    def sockets_from_parent(self) -> list[socket]: ...

    @abstractmethod
    def stop_own_process(self) -> None:
        """From any thread, as if SIGTERM had come."""

    @abstractmethod
    def readable(self, sockets: Iterable[int], seconds: float | None) -> list[int]:
        """Waits until one is. Signal handlers run meanwhile."""

    def cores(self) -> int:
        return os.cpu_count() or 1

    def keep_freed_memory(self, largest_block: int, total: int) -> None:
        """Reuse freed memory, up to these numbers of bytes, instead of giving it back."""
        return

    def become_a_worker(self) -> None:
        """A process whose end must disturb nobody."""
        return

    @abstractmethod
    def run_only_when_idle(self) -> None:
        """For this process and those that it starts."""

    def this_boot(self) -> tuple[str, float]:
        """An id for this run of the machine, and its seconds so far."""
        return "", 0.0

    def tell_service_manager(self, address: str, message: bytes) -> None:
        return

    # The user's terminal and desktop

    expands_patterns = True  # its shell does, as in `takeout-*.zip`

    def prepare_terminal(self) -> None:
        return

    @abstractmethod
    def command_line(self, words: Sequence[str]) -> str:
        """As a person would type it."""

    def has_screen(self) -> bool:
        return True

    def can_notify(self) -> bool:
        return True

    @abstractmethod
    def notify(self, title: str, body: str) -> bool:
        """Whether the desktop took it."""

    @abstractmethod
    def service(self, arguments: list[str]) -> Service:
        """For this user, to run dedupd with these arguments from each login on."""
