"""Open, list and look at files, with the same meaning on every operating system.

`open_shared` is like os.open, and never keeps a file's owner from renaming or deleting it.
`open_file` also refuses a link and a placeholder, and never waits for a named pipe.
In what `lstat`, `stat`, `fstat` and `scandir` give, the ctime is the time of the last change, a
junction is a link, and a placeholder for a file in the cloud is no regular file.
"""

import sys

from dedupd.index.system.entries import Entry

if sys.platform == "win32":
    from dedupd.index.system import windows as _own
else:
    from dedupd.index.system import posix as _own

open_shared, open_file, lock_byte = _own.open_shared, _own.open_file, _own.lock_byte
lstat, stat, fstat, scandir = _own.lstat, _own.stat, _own.fstat, _own.scandir
is_link, is_placeholder, is_misread = _own.is_link, _own.is_placeholder, _own.is_misread
total_memory, spare_map_bytes = _own.total_memory, _own.spare_map_bytes

__all__ = ["Entry"]
