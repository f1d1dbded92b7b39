"""Read a program's JSON files, property lists and databases. They are data, and may be anything."""

import json
import os
import plistlib
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from xml.parsers.expat import ExpatError

from dedupd.daemon.exports.reader import SourceFiles
from dedupd.daemon.system import text
from dedupd.index import blob
from dedupd.index.errors import ChangedError, UnreadableError
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of
from dedupd.index.metadata.model.note_limits import NoteLimit

# Parsed, either takes about ten times its size. iPhoto's list of 200,000 pictures has 200 MB.
_JSON, _PLIST = NoteLimit(64 << 20, ((b"{[,", 5_000_000),)), NoteLimit(256 << 20)
_CANNOT_READ = OSError, ChangedError, UnreadableError


def head_of(path: str, size: int = 4096) -> bytes:
    with suppress(*_CANNOT_READ), blob.opened(path) as (file, _):
        return file.read(size)
    return b""


def is_a_picture(path: str) -> bool:
    """Or a video. An old Mac gave them no suffix."""
    with suppress(*_CANNOT_READ):
        return suffix_of(path) in MEDIA_SUFFIXES or blob.format_of(path) is not None
    return False


def json_in(path: str) -> object:
    """None if it cannot be read, or is past the limits."""
    with suppress(*_CANNOT_READ, ValueError, RecursionError):
        return json.loads(_bytes_of(path, _JSON))
    return None


def plist_in(source: str | bytes) -> object:
    """Of a file or of these bytes. None if it cannot be read, or is past the limit."""
    with suppress(*_CANNOT_READ, ValueError, RecursionError, ExpatError, LookupError):
        return plistlib.loads(source if isinstance(source, bytes) else _bytes_of(source, _PLIST))
    return None


def _bytes_of(path: str, limit: NoteLimit) -> bytes:
    with blob.opened(path) as (file, stamp):
        data = b"" if limit.problem(stamp.size) else file.read(limit.most_bytes)
    if problem := limit.problem(stamp.size, data):
        raise UnreadableError(problem)
    return data


def is_empty(value: object, depth: int = 8) -> bool:
    """Whether it has no value anywhere, as `{"title": []}`."""
    if isinstance(value, dict | list):
        inner = value.values() if isinstance(value, dict) else value
        return depth > 0 and all(is_empty(each, depth - 1) for each in inner)
    return value in ("", None)


def as_number(value: object) -> float:
    """0 for anything that is no ordinary number."""
    with suppress(ValueError, OverflowError):
        if isinstance(value, str | int | float) and abs(number := float(value)) < 1e15:
            return number
    return 0.0


@contextmanager
def database_at(path: str, files: SourceFiles, log: str = "") -> Iterator[sqlite3.Connection]:
    """Opens a copy, with its `log`, since SQLite would write beside it. Raises UnreadableError."""
    if not blob.exists(path):
        raise UnreadableError("it is missing, or of a version that dedupd does not know")
    try:
        with tempfile.TemporaryDirectory(dir=files.scratch()) as folder:
            copy = os.path.join(folder, "copy")
            for source, target in ((path, copy), (log or path + "-wal", copy + "-wal")):
                if blob.exists(source):  # it may lie above a source that is a part of a library
                    with blob.opened(source) as (file, _), open(target, "xb") as written:
                        shutil.copyfileobj(file, written)
            with closing(sqlite3.connect(copy)) as database:
                database.text_factory = lambda data: data.decode(errors="replace")
                database.set_authorizer(_no_views)
                yield database
    except (OSError, ChangedError, sqlite3.Error) as error:
        raise UnreadableError(text.cause(error)) from None


def _no_views(_: int, __: str | None, ___: str | None, ____: str | None, view: str | None) -> int:
    """A view could compute for ever."""
    return sqlite3.SQLITE_DENY if view else sqlite3.SQLITE_OK
