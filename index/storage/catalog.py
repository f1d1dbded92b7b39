"""The files and pictures in the store. Files with the same bytes share one picture."""

import hashlib
import os
import struct
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from dedupd.index.damage.health import Health
from dedupd.index.errors import DamagedRecordError
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of
from dedupd.index.records import UNDECODED, Entry, FileState, Fingerprint, Mark
from dedupd.index.storage.bands import Bands, LoadedBands
from dedupd.index.storage.clips import Clips
from dedupd.index.storage.damage import DamageTables
from dedupd.index.storage.namesakes import Namesakes
from dedupd.index.storage.rewrites import Rewrites
from dedupd.index.storage.samples import UNKNOWN, Samples, is_large_video
from dedupd.index.storage.store import FORMAT, Store
from dedupd.index.storage.versions import Versions

PICTURE_KEY = struct.Struct(">I")
_NUMBER = struct.Struct(">Q")
SAME_SIZE_DIGESTS = 32
# Index formats 1 and 2 took these for other files than videos.
_LATER_VIDEO_SUFFIXES = (
    *("", ".360", ".asf", ".divx", ".dv", ".f4v", ".flv", ".insv", ".m2t", ".mod", ".mp~2"),
    *(".mts", ".mxf", ".tod", ".ts", ".vob"),
)


@lru_cache(maxsize=256)  # a folder comes up once for each of its files
def short_hash(text: str) -> bytes:
    return hashlib.blake2b(os.fsencode(text), digest_size=8).digest()


def path_key(path: str) -> bytes:
    """A path is too long for a key. Those of one folder share a prefix."""
    folder, name = os.path.split(path)
    return short_hash(folder) + short_hash(name)


class Catalog:
    """The entries and pictures of a store, and the tables that find them."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.bands, self.samples, self.clips = Bands(store), Samples(store), Clips(store)
        self.damage, self.namesakes = DamageTables(store), Namesakes(store)
        self.rewrites, self.versions = Rewrites(store), Versions(store)
        self.pictures, self._digests = store.table("pictures"), store.table("digests")
        self._files, self._copies = store.table("files"), store.table("copies")
        self._inodes, self._waiting = store.table("inodes"), store.table("waiting")
        self._meta = store.table("meta")
        by_picture = "verdicts", "vectors", "ungraphed", "unlinked"
        self._by_picture = list(map(store.table, by_picture))
        if self._meta.number(b"format") < FORMAT:
            self._migrate()

    def for_many_searches(self) -> "Catalog":
        """Its search by hash is quicker, and finds only the pictures that are there now."""
        loaded = Catalog(self.store)
        loaded.bands = LoadedBands(self.store)
        return loaded

    def _migrate(self) -> None:
        """No file is read here. The daemon later reads those that are marked.

        Format 1 had no samples. Formats 1 and 2 had no clips, and knew fewer kinds of video.
        Formats 1 to 3 had no links, and listed only some names.
        """
        with self.store.writing():
            format = self._meta.number(b"format")
            for key, packed in self.pictures.items():
                [picture] = PICTURE_KEY.unpack(key)
                if (old := Fingerprint.unpack(packed)).hashes:
                    self.versions.mark_unread(picture)
                elif format < 3 and old.is_incomplete:
                    self.samples.mark(old.size)
                    if is_large_video(old) and format < 2:
                        self.samples.put(picture, old.size, UNKNOWN, has_digest=True)
            self.store.table("namesakes").clear()
            for entry in self.all_entries():
                if entry.picture:
                    self.namesakes.add(path_key(entry.path), entry)
                elif format < 3 and suffix_of(entry.path) in _LATER_VIDEO_SUFFIXES:
                    self.put(replace(entry, marks=entry.marks | Mark.RETRY | Mark.WAS_WHOLE))
            self._meta.put(b"format", b"%d" % FORMAT)

    def retry_unreadable(self, readers: str) -> None:
        """Marks all that could not be read for another try, unless these `readers` have had one."""
        if self._meta.get(b"readers") == readers.encode():
            return
        with self.store.writing():
            undecoded = set()
            for picture, known in self.all_pictures():
                if known.traits & UNDECODED:
                    undecoded.add(picture)
                if (health := Health.of(known)).is_decoded and health.fault and not known.clip:
                    self.set_health(replace(health, is_decoded=False).given_to(known))
                if known.clip and not known.clip.glimpses:  # it needs no second hashing
                    self._replace(picture, known, replace(known, clip=None))
                    self.samples.mark(known.size)
            for entry in self.all_entries():
                is_media = entry.stamp.size and suffix_of(entry.path) in MEDIA_SUFFIXES
                if entry.picture in undecoded or (is_media and not entry.picture):
                    self.put(replace(entry, marks=entry.marks | Mark.RETRY))
            self._meta.put(b"readers", readers.encode())

    def file_count(self) -> int:
        """Media files."""
        return len(self._copies)

    def hashed_count(self) -> int:
        """Pictures that could be decoded."""
        return self._meta.number(b"hashed")

    def picture(self, picture: int) -> Fingerprint | None:
        packed = self.pictures.get(PICTURE_KEY.pack(picture))
        return Fingerprint.unpack(packed) if packed else None

    def last_picture(self) -> int:
        """Ids only grow."""
        return self._meta.number(b"pictures")

    def version(self) -> tuple[int, int]:
        """It changes whenever a file comes, goes, is renamed or gets another content."""
        return self._meta.number(b"filed"), self.file_count()

    def all_pictures(self, after: int = 0) -> Iterator[tuple[int, Fingerprint]]:
        for key, packed in self.pictures.items(after=PICTURE_KEY.pack(after)):
            yield PICTURE_KEY.unpack(key)[0], Fingerprint.unpack(packed)

    def picture_with(self, digest: bytes, size: int) -> int:
        """0 if there is none."""
        key = self._digests.get(_NUMBER.pack(size) + digest)
        return PICTURE_KEY.unpack(key)[0] if key else 0

    def digests_of_size(self, size: int) -> list[bytes]:
        """Some contents that a file of this size might turn out to have."""
        return [key[8:] for key, _ in self._digests.page(_NUMBER.pack(size), SAME_SIZE_DIGESTS)]

    def pictures_of_size(self, size: int) -> list[int]:
        return [PICTURE_KEY.unpack(key)[0] for _, key in self._digests.items(_NUMBER.pack(size))]

    def add_picture(self, fingerprint: Fingerprint, sample: bytes = b"") -> int:
        """Its id. Give it a file in the same transaction: a picture goes with its last file."""
        with self.store.writing():
            picture = self.picture_with(fingerprint.digest, fingerprint.size)
            if not picture:
                picture = self._meta.add(b"pictures", 1)
                key = PICTURE_KEY.pack(picture)
                self.pictures.append(key, fingerprint.pack())
                self.damage.add(picture, fingerprint)
                self._digests.put(_NUMBER.pack(fingerprint.size) + fingerprint.digest, key)
                if is_large_video(fingerprint):
                    sample = sample or UNKNOWN
                    self.samples.put(picture, fingerprint.size, sample, fingerprint.is_hashed)
                self._file_clip(picture, fingerprint, sample)
            elif (old := self.picture(picture)) and _reads_better(fingerprint, old):
                self._replace(picture, old, fingerprint)
            else:
                return picture
            for hash in fingerprint.filed_under:
                self.bands.add(hash, picture)
            self.versions.add(picture, fingerprint)
            self._meta.add(b"hashed", 1 if fingerprint.hashes else 0)
            return picture

    def _file_clip(self, picture: int, fingerprint: Fingerprint, sample: bytes) -> None:
        """Videos that may have the same coded data need true digests, since one may move."""
        if fingerprint.is_incomplete:
            self.samples.mark(fingerprint.size)
        elif clip := fingerprint.clip:
            partners = set(self.clips.with_same_start(clip))
            if sample:  # those with the same sample are hashed in any case
                partners -= {filed.picture for filed in self.samples.like(fingerprint.size, sample)}
            for each in partners and (picture, *partners):
                self.samples.want_digest(each)
            self.clips.add(picture, clip)

    def complete(self, picture: int, complete: Fingerprint) -> None:
        """Store what an incomplete picture lacked."""
        with self.store.writing():
            if (old := self.picture(picture)) and old.is_incomplete:
                new = replace(old, width=complete.width, height=complete.height, clip=complete.clip)
                self._replace(picture, old, new)
                self._file_clip(picture, new, b"")
                if complete.health and not old.health:
                    self.set_health(complete)

    def set_health(self, examined: Fingerprint) -> None:
        """Store what has been found out about this content's damage."""
        with self.store.writing():
            picture = self.picture_with(examined.digest, examined.size)
            if old := self.picture(picture):
                new = Health.of(examined).given_to(replace(old, format=examined.format))
                self._replace(picture, old, new)

    def _replace(self, picture: int, old: Fingerprint, new: Fingerprint) -> None:
        self.damage.remove(picture, old)
        self.pictures.put(PICTURE_KEY.pack(picture), new.pack())
        self.damage.add(picture, new)

    def set_pixel_digest(self, fingerprint: Fingerprint, pixel_digest: bytes) -> None:
        with self.store.writing():
            picture = self.picture_with(fingerprint.digest, fingerprint.size)
            if stored := self.picture(picture):
                packed = replace(stored, pixel_digest=pixel_digest).pack()
                self.pictures.put(PICTURE_KEY.pack(picture), packed)

    def set_links(self, picture: int, links: bytes) -> None:
        with self.store.writing():
            self.versions.mark_read(picture)
            if links and (old := self.picture(picture)) and not old.links:
                self._replace(picture, old, new := replace(old, links=links))
                self.versions.add(picture, new)

    def _drop_if_unused(self, picture: int) -> None:
        key = PICTURE_KEY.pack(picture)
        if self._copies.page(key, 1) or not (fingerprint := self.picture(picture)):
            return
        self.pictures.delete(key)
        self.samples.remove(picture)
        self.damage.remove(picture, fingerprint)
        self.versions.remove(picture, fingerprint)
        if fingerprint.clip:
            self.clips.remove(picture, fingerprint.clip)
        self._digests.delete(_NUMBER.pack(fingerprint.size) + fingerprint.digest)
        for hash in fingerprint.filed_under:
            self.bands.remove(hash, picture)
        self._meta.add(b"hashed", -1 if fingerprint.hashes else 0)
        for table in self._by_picture:
            table.delete_under(key)

    def entry(self, path: str) -> Entry | None:
        entry = self.entry_at(path_key(path))
        return entry if entry and entry.path == path else None

    def entry_at(self, key: bytes) -> Entry | None:
        packed = self._files.get(key)
        return Entry.unpack(packed) if packed else None

    def all_entries(self) -> Iterator[Entry]:
        return (Entry.unpack(packed) for _, packed in self._files.items())

    def entries_in(self, folder: str) -> Iterator[Entry]:
        return (Entry.unpack(packed) for _, packed in self._files.items(short_hash(folder)))

    def files_of(self, picture: int, limit: int = 64) -> list[Entry]:
        """In the order first seen."""
        with self.store.reading():
            found = self._copies.page(PICTURE_KEY.pack(picture), limit)
            return self._entries([key[12:] for key, _ in found])

    def with_inode(self, inode: int) -> list[Entry]:
        with self.store.reading():
            return self._entries([key[8:] for key, _ in self._inodes.page(_NUMBER.pack(inode), 16)])

    def waiting(self) -> Iterator[Entry]:
        """Arrivals and changed files that have not joined the library yet."""
        for key, _ in self._waiting.items():
            yield from self._entries([key])

    def waiting_count(self) -> int:
        return len(self._waiting)

    def _entries(self, keys: list[bytes]) -> list[Entry]:
        return [Entry.unpack(packed) for _, packed in self._files.get_many(keys)] if keys else []

    def inconsistency(self) -> str:
        """The first disagreement between the tables, if there is one. Reads them all."""
        with self.store.reading():
            try:
                return next(self._inconsistencies(), "")
            except (DamagedRecordError, struct.error):
                return "a record in the index is damaged"

    def _inconsistencies(self) -> Iterator[str]:
        hashed = media = 0
        for picture, fingerprint in self.all_pictures():
            if self.picture_with(fingerprint.digest, fingerprint.size) != picture:
                yield f"picture {picture} is not filed under its digest"
            if not all(self.bands.has(hash, picture) for hash in fingerprint.filed_under):
                yield f"picture {picture} is missing from a band"
            hashed += len(fingerprint.filed_under)
        for entry in self.all_entries():
            media += bool(entry.picture)
            copy = self._copies.get(_copy_key(entry, path_key(entry.path)))
            if entry.picture and (copy is None or not self.picture(entry.picture)):
                yield f"{entry.path} has lost its picture"
        lengths = len(self.bands), len(self._copies), len(self._digests)
        if (hashed, media, len(self.pictures)) != lengths:
            yield "its tables differ in length"

    def put(self, entry: Entry) -> None:
        key = path_key(entry.path)
        with self.store.writing():
            old = self._unlink(key)
            self._files.put(key, entry.pack())
            if not old or old.picture != entry.picture:
                self._meta.add(b"filed", 1)
            self.damage.add_file(key, entry)
            self.namesakes.add(key, entry)
            if entry.picture:
                self._copies.put(_copy_key(entry, key))
                self._inodes.put(_NUMBER.pack(entry.stamp.inode) + key)
            if entry.state is not FileState.LIBRARY:
                self._waiting.put(key)
            if old and old.picture not in (0, entry.picture):
                self._drop_if_unused(old.picture)

    def remove(self, path: str) -> None:
        key = path_key(path)
        with self.store.writing():
            if old := self._unlink(key):
                self._files.delete(key)
                self._drop_if_unused(old.picture)

    def _unlink(self, key: bytes) -> Entry | None:
        if not (packed := self._files.get(key)):
            return None
        old = Entry.unpack(packed)
        self._copies.delete(_copy_key(old, key))
        self._inodes.delete(_NUMBER.pack(old.stamp.inode) + key)
        self._waiting.delete(key)
        self.damage.remove_file(key)
        self.namesakes.remove(key, old)
        return old


def _copy_key(entry: Entry, key: bytes) -> bytes:
    return PICTURE_KEY.pack(entry.picture) + _NUMBER.pack(entry.seen) + key


def _reads_better(new: Fingerprint, old: Fingerprint) -> bool:
    is_decoded_now = bool(old.traits & UNDECODED) and not new.traits & UNDECODED
    return not old.hashes and (bool(new.hashes) or is_decoded_now)
