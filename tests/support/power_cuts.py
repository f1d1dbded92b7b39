"""Cut the power at the Nth operation: end the work, then take back whatever was not synced.

A new, renamed or removed name lasts once its folders are synced, and a file's bytes once the file
is. A commit of the store lasts at once. Real filesystems promise at least that much.
"""

import os
import shutil
import stat
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import pytest
from faults import fault_at

from dedupd.daemon.system.native import native


class _Unsynced:
    def __init__(self):
        self.names = []  # for each change: a path, the folders yet to be synced, and its reverse
        self.sizes = {}  # by inode: an open descriptor, and how many of its bytes are on disk

    def changed(self, undo, *paths):
        self.names.append((str(paths[0]), {os.path.dirname(path) for path in paths}, undo))

    def install(self, patch):
        real = {name: getattr(os, name) for name in ("open", "write", "link", "unlink", "mkdir")}
        linked = {}

        def bytes_back(path):
            """Puts back what is at `path` now."""
            if not os.path.lexists(path):
                return lambda: None
            data = Path(path).read_bytes()
            return lambda: Path(path).write_bytes(data)

        def open_(path, flags, *rest, **options):
            is_new = flags & os.O_CREAT and not os.path.lexists(path)
            descriptor = real["open"](path, flags, *rest, **options)
            if is_new:
                self.changed(lambda: os.unlink(path), path)
            return descriptor

        def write(descriptor, data):
            found = os.fstat(descriptor)
            if stat.S_ISREG(found.st_mode) and found.st_ino not in self.sizes:
                own = real["open"](f"/proc/self/fd/{descriptor}", os.O_WRONLY)
                self.sizes[found.st_ino] = own, found.st_size
            return real["write"](descriptor, data)

        def fsync(descriptor):
            if entry := self.sizes.pop(os.fstat(descriptor).st_ino, None):
                os.close(entry[0])
            for _, folders, _ in self.names:
                folders.discard(os.readlink(f"/proc/self/fd/{descriptor}"))

        def renaming(rename):
            def renamed(source, target):
                replaced = bytes_back(target)
                rename(source, target)
                self.changed(lambda: (os.rename(target, source), replaced()), source, target)

            return renamed

        def link(source, target, **options):
            real["link"](source, target, **options)
            self.changed(lambda: os.unlink(target), target)
            linked[source] = target

        def unlink(path, **options):
            back = (
                partial(real["link"], linked.pop(path), path)
                if path in linked
                else bytes_back(path)
            )
            real["unlink"](path, **options)
            self.changed(back, path)

        def mkdir(path, *rest):
            real["mkdir"](path, *rest)
            self.changed(lambda: shutil.rmtree(path), path)

        for function in (write, fsync, link, unlink, mkdir):
            patch.setattr(os, function.__name__, function)
        patch.setattr(os, "open", open_)
        for owner, name in ((os, "rename"), (os, "replace"), (native, "rename_exclusively")):
            patch.setattr(owner, name, renaming(getattr(owner, name)))

    def lose(self, loses_name):
        for descriptor, size in self.sizes.values():
            os.ftruncate(descriptor, size)
            os.close(descriptor)
        for path, folders, undo in reversed(self.names):
            if folders and loses_name(path):
                os.makedirs(os.path.dirname(path), exist_ok=True)
                with suppress(FileNotFoundError):  # a later change to that name has lasted
                    undo()


@contextmanager
def power_cut_at(number, loses_name):
    """Unsynced bytes are always lost, and unsynced names where `loses_name(path)` says so.

    Yields a list that is filled if the cut came before the work ended. Else it comes just after.
    """
    unsynced = _Unsynced()
    with pytest.MonkeyPatch.context() as patch:
        unsynced.install(patch)
        with fault_at(number, crash=True, only_syncs=True) as reached:
            yield reached
    unsynced.lose(loses_name)
