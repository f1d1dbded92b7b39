"""The LMDB environment: its tables, transactions, growth and format version."""

import errno
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import IO, Any

import lmdb

from dedupd.index import system
from dedupd.index.errors import DedupdError, NewerFormatError, StoreError, StoreFullError
from dedupd.index.system import lock_byte

FORMAT = 4
_OLDER_FORMATS = (b"1", b"2", b"3")  # the catalog brings these up to date
REPAIR = "run `dedupd check --repair`"

# The daemon's tables live here too, to share one commit. Files with the same bytes share one
# picture, whose number is never used again. A path key is the 8-byte BLAKE2b of the folder and then
# that of the name. Numbers in keys are big-endian. index/records.py packs pictures and files.
#
#   meta       name: the format, counters, the quarantines, an unfinished scrub, the model
#   pictures   picture: its fingerprint
#   digests    size, SHA-256: picture
#   samples    size, sample, picture: 0 only sampled, 1 hashed in full, 2 to be hashed
#   sampled    picture: size and sample
#   collided   a size at which some video is yet to be read: a count
#   bands      band, its 16 bits: several upright hashes, each with its picture
#   glimpses   the same, for the frames of videos
#   clips      "s", digest of a video's start, picture: its length; "l", length, picture: its frames
#   starts     checksum of how a file or its coded data begins, length, picture: nothing
#   damaged    "s" and size, or "b" and that checksum, then picture; "f", path key: fault and path
#   scrubbed   path key: when the file was last read in full
#   files      path key: size, mtime, ctime, inode, picture, state, marks, path
#   copies     picture, when first seen, path key: nothing
#   inodes     inode, path key: nothing
#   namesakes  hash of a file's name in any letter case, path key: size and picture
#   versions   "t" and a shot, "i" and an id, or "s" and a source's id or name; picture: nothing
#   insides    as `bands`, for what is within a plain border
#   unlinked   a picture from an earlier format, whose links are yet to be read: nothing
#   waiting    path key of a file that is not decided yet: nothing
#   postponed  Unix time, path key: the path to decide then, and when it was first seen
#   folders    path key: path
#   verdicts   picture, the other's digest, version of the rules, match settings: the comparison
#   vectors    picture: a unit vector in float16
#   ungraphed  a picture whose vector is not in the graph yet: nothing
#   gone       "m" if only missed or "g", then path key: when, its path and its fingerprint
#   held       id: the quarantine's record
#   links      a keeper, the stem of the old path, or a digest; then an id: nothing
#   doubted    id of a held file that is to be judged again: a count
#   returns    path key, digest: how often that content was taken from that path
#   batches    batch (one command that `undo` can reverse): JSON
#   steps      batch, step: JSON; batch 0, digest: when retention purged a copy of that content
#   merged     hash of a sidecar's path, the SHA-256 it was written with: JSON of what was merged
#   departed   "p" and path key, or "s", size and path key: when a file vanished, and its entry
_TABLES = (
    *("samples", "sampled", "collided", "clips", "starts", "namesakes", "versions", "unlinked"),
    *("meta", "pictures", "digests", "files", "copies", "inodes", "waiting", "verdicts"),
    *("vectors", "ungraphed", "folders", "held", "links", "doubted", "returns", "departed"),
    *("postponed", "batches", "steps", "merged", "damaged", "scrubbed", "gone"),
)
_PAGE_OF_ITEMS = 1000
_NO_ROOM = tuple(map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EFBIG)))
_WALK = """
import lmdb, sys
env = lmdb.open(sys.argv[1], readonly=True, max_dbs=64)
with env.begin() as txn:
    for name in list(txn.cursor().iternext(values=False)):
        for _ in txn.cursor(env.open_db(name, txn, create=False)): pass
"""


def survives_reading(folder: str) -> bool:
    """Read every page in another process, since a damaged store can kill its reader."""
    command = [sys.executable, "-P", "-c", _WALK, folder]
    # Twice, since the first may have had the id of a reader in another container.
    return any(subprocess.run(command, capture_output=True).returncode == 0 for _ in range(2))


def _claim_process_id(folder: str) -> IO[bytes]:
    """LMDB tells readers and writers apart by their ids, which two containers can both give out.

    The claim lasts until the file is closed. The error is no StoreError: nothing needs repair.
    """
    path = os.path.join(folder, "processes.lock")
    file = os.fdopen(system.open_shared(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b")
    if not lock_byte(file.fileno(), os.getpid()):
        file.close()
        raise DedupdError(
            f"the index in {folder} is open in another container, by a process with this one's id "
            f"({os.getpid()}); run the command in that container, as with `docker exec`"
        )
    return file


class Store:
    """An LMDB environment, to be opened once in a process.

    Threads take turns, and a nested transaction joins the outer one.
    """

    def __init__(self, folder: str, durable: bool = True) -> None:
        self.folder = folder
        self._turn = threading.RLock()
        self._txn: Any = None
        self._writing = False
        self._owner: int | None = None  # the thread that is in a transaction
        self._joined: AbstractContextManager[Any] = nullcontext()
        self._counts: dict[object, int] = {}
        self._counts_of = -1
        data = self._data = os.path.join(folder, "data.mdb")
        os.makedirs(folder, 0o700, exist_ok=True)
        # LMDB dies of SIGBUS, not of an error, if it cannot fill its new lock file.
        if not os.path.exists(data) and shutil.disk_usage(folder).free < 1 << 20:
            raise StoreFullError(f"the disk that holds {folder} is full; free some space")
        size = os.path.getsize(data) if os.path.exists(data) else 0
        with ExitStack() as opened, self._translated():
            opened.enter_context(_claim_process_id(folder))
            self._env: Any = lmdb.open(
                folder,
                max(size, 2 * system.spare_map_bytes(0)),
                max_dbs=64,
                mode=0o600,
                sync=durable,
                readahead=False,
            )
            opened.callback(self._env.close)
            if 0 < size < self.used_bytes() and not survives_reading(folder):
                raise StoreError(f"the index in {folder} is cut short; {REPAIR}")
            self._env.reader_check()
            self._open_tables()
            self._opened = opened.pop_all()

    def _open_tables(self) -> None:
        with self.reading() as txn:
            new = txn.get(b"meta") is None
        # Handles from a write transaction outlive it. One that changes nothing writes nothing.
        with self.writing() as txn:
            self._dbs = {"meta": self._env.open_db(b"meta", txn)}
            meta = self.table("meta")
            if new:
                meta.put(b"format", b"%d" % FORMAT)
            if (found := meta.get(b"format")) not in (b"%d" % FORMAT, *_OLDER_FORMATS):
                if found and found.isdigit():
                    raise NewerFormatError(
                        f"the index in {self.folder} has format {int(found)}; upgrade dedupd"
                    )
                raise StoreError(f"the index in {self.folder} has no format version; {REPAIR}")
            self._dbs |= {name: self._env.open_db(name.encode(), txn) for name in _TABLES}
            for name in ("bands", "glimpses", "insides"):
                self._dbs[name] = self._env.open_db(name.encode(), txn, dupsort=True, dupfixed=True)

    def table(self, name: str) -> "Table":
        return Table(self, self._dbs[name])

    def used_bytes(self) -> int:
        return int((self._env.info()["last_pgno"] + 1) * self._env.stat()["psize"])

    def cached_count(self, name: object, read: Callable[[], int]) -> int:
        """Read once for each commit, of any process.

        Even a read transaction writes to the lock file, and an idle daemon must wake no disk.
        """
        with self._turn:
            if self._txn is not None:
                return read()
            if (commit := self._env.info()["last_txnid"]) != self._counts_of:
                self._counts, self._counts_of = {}, commit
            if name not in self._counts:
                self._counts[name] = read()
            return self._counts[name]

    def release_dead_readers(self) -> None:
        """They only matter once there are writes."""
        self.cached_count("dead readers", self._env.reader_check)

    def copy_to(self, folder: str) -> None:
        os.makedirs(folder, 0o700)
        with self._turn, self._translated():
            self._env.copy(folder, compact=True)

    def close(self) -> None:
        self._opened.close()

    def reading(self) -> AbstractContextManager[Any]:
        return self._joined if self._owner == threading.get_ident() else self._transaction(False)

    def writing(self) -> AbstractContextManager[Any]:
        if self._owner != threading.get_ident():
            return self._transaction(True)
        assert self._writing, "a write inside a read transaction"
        return self._joined

    @contextmanager
    def _transaction(self, write: bool) -> Iterator[Any]:
        with self._turn, self._translated():
            if write:
                self._make_room()
            self._txn, self._writing = self._begin(write), write
            self._joined, self._owner = nullcontext(self._txn), threading.get_ident()
            try:
                yield self._txn
                if write:
                    self._commit()
            finally:
                self._txn.abort()
                self._txn = self._owner = None

    def _make_room(self) -> None:
        """The map is never smaller than the file, or Windows would have to cut that."""
        spare = system.spare_map_bytes(used := self.used_bytes())
        if self._env.info()["map_size"] < used + spare:
            self._env.set_mapsize(max(used + 2 * spare, os.path.getsize(self._data)))

    def _commit(self) -> None:
        self._txn.commit()

    def _begin(self, write: bool) -> Any:
        while True:
            try:
                return self._env.begin(write=write)
            except lmdb.MapResizedError:  # another process grew it
                self._env.set_mapsize(0)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except lmdb.Error as error:
            # A write that a full disk cuts short comes back from LMDB as an I/O error.
            if isinstance(error, lmdb.MapFullError) or str(error).endswith(_NO_ROOM):
                raise StoreFullError(
                    f"cannot write the index in {self.folder} ({error}); free some space"
                ) from error
            if isinstance(error, lmdb.ReadonlyError | lmdb.LockError | lmdb.MemoryError):
                raise StoreError(f"cannot open the index: {error}") from error
            raise StoreError(
                f"the index in {self.folder} is damaged ({error}); {REPAIR}"
            ) from error


class Table:
    """One named database of a store. Each call is a transaction, unless it is inside one."""

    def __init__(self, store: Store, db: Any) -> None:
        self._store, self._db = store, db

    def __len__(self) -> int:
        return self._store.cached_count(self._db, self._count)

    def _count(self) -> int:
        with self._store.reading() as txn:
            return int(txn.stat(self._db)["entries"])

    def get(self, key: bytes) -> bytes | None:
        with self._store.reading() as txn:
            value: bytes | None = txn.get(key, db=self._db)
            return value

    def get_many(self, keys: list[bytes]) -> list[tuple[bytes, bytes]]:
        with self._store.reading() as txn:
            return list(txn.cursor(self._db).getmulti(keys))

    def buckets(self, keys: list[bytes], width: int) -> bytes:
        """Every value under `keys`, end to end, in a table of values of one width."""
        with self._store.reading() as txn:
            found = txn.cursor(self._db).getmulti(
                keys, dupdata=True, dupfixed_bytes=width, keyfixed=True
            )
            return bytes(found)

    def has(self, key: bytes, value: bytes) -> bool:
        with self._store.reading() as txn:
            return bool(txn.cursor(self._db).set_key_dup(key, value))

    def put(self, key: bytes, value: bytes = b"") -> None:
        with self._store.writing() as txn:
            txn.put(key, value, db=self._db)

    def append(self, key: bytes, value: bytes) -> None:
        """For a key above all others; fills pages to the brim."""
        with self._store.writing() as txn:
            if not txn.put(key, value, db=self._db, append=True):
                raise StoreError(f"the index in {self._store.folder} is out of order; {REPAIR}")

    def delete(self, key: bytes, value: bytes = b"") -> None:
        with self._store.writing() as txn:
            txn.delete(key, value, db=self._db)

    def clear(self) -> None:
        with self._store.writing() as txn:
            txn.drop(self._db, delete=False)

    def delete_under(self, prefix: bytes) -> None:
        for key, _ in self.items(prefix):
            self.delete(key)

    def page(self, prefix: bytes, limit: int, after: bytes = b"") -> list[tuple[bytes, bytes]]:
        found: list[tuple[bytes, bytes]] = []
        with self._store.reading() as txn:
            cursor = txn.cursor(self._db)
            if cursor.set_range(after + b"\0" if after else prefix):
                for item in cursor:
                    if len(found) == limit or not item[0].startswith(prefix):
                        break
                    found.append(item)
        return found

    def last(self, limit: int, skip: int = 0) -> list[tuple[bytes, bytes]]:
        """Items from the end, backwards."""
        with self._store.reading() as txn:
            keys = txn.cursor(self._db).iterprev(values=False)
            chosen = [key for _, key in zip(range(skip + limit), keys, strict=False)][skip:]
            return [(key, txn.get(key, db=self._db)) for key in chosen]

    def items(self, prefix: bytes = b"", after: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        """Holds no transaction between pages, so the caller may write or dawdle."""
        while True:
            found = self.page(prefix, _PAGE_OF_ITEMS, after)
            yield from found
            if len(found) < _PAGE_OF_ITEMS:
                return
            after = found[-1][0]

    def number(self, key: bytes) -> int:
        return self._store.cached_count((self._db, key), lambda: int(self.get(key) or 0))

    def add(self, key: bytes, amount: int) -> int:
        with self._store.writing():
            total = self.number(key) + amount
            self.put(key, b"%d" % total)
        return total
