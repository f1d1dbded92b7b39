"""List everything on a drive or in an archive, hidden or not, except for known litter."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from itertools import chain, filterfalse, islice

from dedupd.daemon.engine import proving
from dedupd.daemon.engine.places import names_with_labels, synced_around
from dedupd.daemon.exports import known
from dedupd.daemon.exports.folder_files import names_in
from dedupd.daemon.planners.drives.exported import Exports
from dedupd.daemon.planners.drives.findings import Missing, MissingReason
from dedupd.daemon.planners.drives.folder_contents import FolderContents
from dedupd.daemon.planners.drives.systems import Systems, is_in_a_document
from dedupd.daemon.planners.drives.unticked import Unticked
from dedupd.daemon.policy.files import Label
from dedupd.daemon.policy.labels import is_an_event, label_of, labels_in, years_in
from dedupd.daemon.quarantine.snapshot import stamp_now
from dedupd.daemon.roots.exclusions import Patterns
from dedupd.daemon.sources.archive import MOST_DEPTH, Archive
from dedupd.daemon.sources.member import Member
from dedupd.daemon.sources.mounted import Mounted, archive_at, is_named_like_an_archive
from dedupd.daemon.sources.parts import in_sets, without_suffix
from dedupd.daemon.system import text
from dedupd.daemon.system.paths import (
    below,
    is_within,
    is_within_any,
    joined,
    listings,
    outermost,
    relative,
    slashed,
    steps_of,
    upwards,
)
from dedupd.daemon.system.tags import is_of_a_download, personal, tags_of
from dedupd.index import blob, system
from dedupd.index.errors import ChangedError, DedupdError, UnreadableError
from dedupd.index.formats import MEDIA_SUFFIXES, Format, suffix_of
from dedupd.index.records import Stamp

# Where drives are mounted. An empty folder there is most likely one that is not.
_MOUNT_PLACES = re.compile(r"/(?:mnt|Volumes|volumeUSB\d+|(?:run/)?media)(?:/[^/]+){0,2}")
_TOO_DEEP = f"it lies too deep, past the limit of {MOST_DEPTH} folders"
_MOST_FOLDERS, _FILES_A_FOLDER = 1000, 8  # that are looked at, to tell a backup
CHANGED = "it arrived or changed while dedupd was checking; run this again"
ReadStream = Callable[[Iterator[Member]], None]


class Drive:
    """The folders and archives that a command was given."""

    def __init__(
        self,
        named: tuple[str, ...],
        mounted: Mounted,
        library: tuple[str, ...],
        patterns: list[str],
    ) -> None:
        self.patterns, self._excluded = patterns, Patterns(patterns, narrow=True)
        self.unticked, self.synced_around = Unticked(), lru_cache(64)(synced_around)
        self.systems = Systems(self.top_of)
        self._library, self._copies_the_library = library, cache(self._is_a_backup)
        self._says_enough = cache(self._is_labelled_or_copied)  # as it was before the import
        self.named, self.tops, self.mounted = named, outermost(named), mounted
        self.folders = tuple(filter(os.path.isdir, self.tops))
        self.opened: set[str] = set()  # the archives that were there at the start
        self.exports = Exports(mounted)
        self._labels: dict[str, tuple[Label, ...]] = {}
        self._in_archives: list[FolderContents] = []

    def look_again(self) -> None:
        """Another drive may have been mounted in its place."""
        self.unticked.drop_changed()
        self.systems = Systems(self.top_of)
        self.synced_around.cache_clear()

    def listings(self) -> Iterator[FolderContents]:
        """Parents come before their children. Archives come last, once they have been opened."""
        stored = map(self.exports.without_those_shown_elsewhere, self._as_stored())
        yield from map(self._without_excluded, chain(stored, self.exports.listings))

    def _without_excluded(self, listing: FolderContents) -> FolderContents:
        if not (self.patterns or self.unticked):
            return listing
        excluded = list(filter(self.is_excluded, (*listing.files, *listing.others)))
        files, others = (
            [*filterfalse(self.is_excluded, e)] for e in (listing.files, listing.others)
        )
        problems = [each for each in listing.problems if not self.matches_a_pattern(each[0])]
        return replace(listing, files=files, others=others, problems=problems, excluded=excluded)

    def is_excluded(self, path: str) -> bool:
        return path in self.unticked or self.matches_a_pattern(path)

    def matches_a_pattern(self, path: str) -> bool:
        """By its real name or by the one that it is stored under."""
        if not self.patterns or not is_within_any(path, self.tops):
            return False
        names = {path, blob.true_path(path)}
        return any(self._excluded.match_below(self._named_around(each), each) for each in names)

    def _named_around(self, path: str) -> str:
        """The innermost, since whoever names a folder wants it."""
        return max((each for each in self.named if is_within(path, each)), key=len)

    def _is_opened(self, archive: str) -> bool:
        return not (self.is_excluded(archive) or self._is_in_a_document(archive))

    def _is_in_a_document(self, path: str) -> bool:
        return is_in_a_document(path) and is_in_a_document(relative(path, self.top_of(path)))

    def top_of(self, path: str) -> str:
        return self.tops[self.turn_of(path)]

    def archive_around(self, path: str) -> str:
        """The archive on the disk that it is in, or that it is."""
        return next((each for each in upwards(path) if each in self.opened), "")

    def _as_stored(self) -> Iterator[FolderContents]:
        for top in self.folders:
            yield from _listings(top, self._is_opened)
        yield from self._in_archives

    def read_exports(self) -> None:
        """Once the archives are open."""
        self.exports.read(self._as_stored, self.tops)

    def changed_since(self, signatures: Mapping[str, int]) -> Iterator[str]:
        for listing in (each for top in self.folders for each in _listings(top, self._is_opened)):
            if listing.signature() != signatures.get(
                listing.folder, FolderContents("").signature()
            ):
                yield listing.folder
        yield from self.changed_since_opened()

    def changed_since_opened(self) -> Iterator[str]:
        """Those are read only once."""
        yield from self.exports.changed()
        yield from (each.path for each in self.mounted.archives if _has_changed(each))

    def open_archives(self, read_streams: Callable[[list[str]], ReadStream]) -> None:
        """`read_streams` is given the files that can be read at any time, if there is a stream."""
        named = [top for top in self.tops if top not in self.folders]
        sets = in_sets([*named, *(path for each in self.listings() for path in each.archives)])
        problems, archives = FolderContents(""), dict[str, Archive | None]()
        for path in (path for parts in sets for path in parts):
            self.opened.add(path)
            try:
                archives[path] = archive_at(path)
            except (OSError, ChangedError, UnreadableError) as error:
                problems.problems.append((path, text.cause(error)))
        if unknown := [path for path, archive in archives.items() if not archive]:
            raise DedupdError(
                f"{unknown[0]} is not a folder, or a zip or tar archive. "
                "To look a single file up, use `dedupd query`"
            )

        @cache
        def stream_reader() -> ReadStream:
            at_hand = (path for each in self.listings() for path in each.files)
            return read_streams([*at_hand, *self.mounted.members])

        self._mount(sets, filter(None, archives.values()), stream_reader, problems)
        inner = self.mounted.inner
        self._mount(in_sets(inner), inner.values(), stream_reader, problems)
        self._in_archives.append(problems)

    def _mount(
        self,
        sets: list[list[str]],
        archives: Iterable[Archive],
        stream_reader: Callable[[], ReadStream],
        problems: FolderContents,
    ) -> None:
        members = dict[str, list[Member]]()
        for archive in sorted(archives, key=lambda each: each.is_stream):
            listed = members[archive.path] = []
            found = _noting(self.mounted.members_of(archive), listed)
            if archive.is_stream:
                stream_reader()(found)
            for _ in found:
                pass
            problems.problems += [(each.path, each.problem) for each in listed if each.problem]
            problems.problems += [(archive.path, archive.problem)] if archive.problem else []
        for parts in sets:
            readable = [[m for m in members.get(path, ()) if not m.problem] for path in parts]
            for folder, files in self.mounted.as_folders(readable).items():
                kept = [path for path in files if not proving.of_litter(path)]
                self._in_archives.append(FolderContents(folder, files=kept))

    def left_in_archives(self) -> Iterator[Missing]:
        """What they hold apart from their members. Ask last, so that no member is read twice."""
        for archive in self.mounted.archives:
            archive.read_the_rest()
            loose = archive.loose_attributes
            tags = sorted(personal((name, b"") for name in loose))
            facts = archive.facts | {f"the attribute {name}": loose[name] for name, _ in tags}
            own = sorted(name for name, _ in tags_of(archive.path) if not is_of_a_download(name))
            facts |= {f"the attribute {name}": "" for name in own}
            if _has_changed(archive):
                yield Missing(archive.path, MissingReason.NEW, CHANGED)
            elif archive.problem:
                yield Missing(archive.path, MissingReason.UNREADABLE, archive.problem)
            elif facts:
                named = (f"{what} of {whose or 'the archive'}" for what, whose in facts.items())
                reason = f"it has notes that no import carries over, such as {', '.join(named)}"
                yield Missing(archive.path, MissingReason.ADDS, reason)

    def turn_of(self, path: str) -> int:
        """Which of the named folders and archives it is in."""
        return next(turn for turn, top in enumerate(self.tops) if is_within(path, top))

    def steps_to(self, folder: str) -> list[str]:
        """The names of the folders on the way to it, from the one that was named."""
        return steps_of(relative(folder, self.top_of(folder)))

    def names_to(self, folder: str) -> list[str]:
        """The same with the source's own name, for those that may say something."""
        top = self.top_of(folder)
        has_a_label = label_of(without_suffix(os.path.basename(top)))
        is_mute = has_a_label and self._copies_the_library(top) and self._says_enough(folder)
        top = top if is_mute else os.path.dirname(top)
        return list(map(without_suffix, names_with_labels(below(folder, top))))

    def _is_labelled_or_copied(self, folder: str) -> bool:
        files = _media_among(joined(folder, name) for name in sorted(names_in(folder)))
        path = relative(folder, self.top_of(folder))
        copies = (_is_a_copy_of(joined(each, path), files) for each in self._library)
        return any(map(label_of, steps_of(path))) or any(copies)

    def labels_of(self, path: str) -> tuple[Label, ...]:
        if (found := self._labels.get(folder := self.folder_of(path))) is None:
            found = self._labels[folder] = labels_in(self.names_to(folder))
        return found

    def folder_of(self, path: str) -> str:
        """Archives that are shown as one keep their own names, if those say something."""
        archive = os.path.basename(blob.archive_of(path))
        is_named = archive and label_of(without_suffix(archive)) and not known.item_at(path)
        return os.path.dirname(blob.true_path(path) if is_named else path)

    def _is_a_backup(self, top: str) -> bool:
        """Whether most of its pictures are in the library's folders of the same labels or years.

        That mutes its own name. An event has a year, or the days of just one year in it.
        """
        if not (label := label_of(without_suffix(os.path.basename(top)))) or label.years:
            return False
        listings = (each for each in self.listings() if is_within(each.folder, top))
        balance, years, is_like_a_library = 0, set[str](), False
        for files in islice(filter(None, (_media_among(e.files) for e in listings)), _MOST_FOLDERS):
            path = relative(os.path.dirname(files[0]), top)
            is_labelled, dated = any(map(label_of, steps_of(path))), years_in(path)
            copies = (_is_a_copy_of(joined(each, path), files) for each in self._library)
            if not any(copies):
                balance -= len(files)
            elif is_labelled or dated:
                balance += len(files)
                is_by_year = steps_of(path)[0] in dated and not is_an_event(label)
                is_like_a_library |= is_labelled or is_by_year
                years.update(dated)
        return balance > 0 and (is_like_a_library or len(years) > 1)

    def is_media(self, path: str) -> bool:
        if self._is_in_a_document(path):  # which must stay whole
            return False
        is_apple_double = os.path.basename(path).startswith("._")  # under its picture's suffix
        if suffix_of(path) in MEDIA_SUFFIXES and not is_apple_double:
            return True
        with suppress(OSError, DedupdError):
            found = blob.format_of(path)
            by_suffix = (Format.UNKNOWN, Format.VIDEO, Format.RAW) if is_apple_double else ()
            return found not in (None, *by_suffix)
        return False


def _has_changed(archive: Archive) -> bool:
    return stamp_now(archive.on_disk.path) != Stamp.of(archive.on_disk.status)


def _media_among(paths: Iterable[str]) -> list[str]:
    return [path for path in paths if suffix_of(path) in MEDIA_SUFFIXES]


def _is_a_copy_of(folder: str, files: list[str]) -> bool:
    """By names and sizes, since cameras use a name again. A few picked from it are no copy."""

    def is_there(path: str) -> bool:
        with suppress(OSError, DedupdError):
            theirs = joined(folder, os.path.basename(path))
            return blob.stamp_of(path).size == blob.stamp_of(theirs).size
        return False

    sample = files[:: 1 + len(files) // _FILES_A_FOLDER]
    with suppress(OSError):
        is_whole = 2 * len(files) >= len(_media_among(os.listdir(folder)))
        return is_whole and 2 * sum(map(is_there, sample)) > len(sample)
    return False


def _noting(members: Iterable[Member], listed: list[Member]) -> Iterator[Member]:
    for member in members:
        listed.append(member)
        yield member


def _listings(top: str, is_opened: Callable[[str], bool]) -> Iterator[FolderContents]:
    too_deep: list[tuple[str, str]] = []

    def is_too_deep(item: system.Entry) -> bool:
        is_folder = item.is_dir(follow_symlinks=False)
        if is_deep := is_folder and len(steps_of(relative(item.path, top))) > MOST_DEPTH:
            too_deep.append((item.path, _TOO_DEEP))
        return is_deep

    for folder, items in listings(top, is_too_deep):
        listing, too_deep = FolderContents(folder, problems=too_deep), []
        try:
            found = system.stat(folder)
            listing.identity = found.st_dev, found.st_ino
            if isinstance(items, OSError):
                raise items
            for item in (each for each in items if not each.is_dir(follow_symlinks=False)):
                if system.is_misread(item.path):
                    listing.problems.append((item.path, "Windows cannot open a name like this"))
                elif not item.is_file(follow_symlinks=False):
                    listing.others.append(item.path)
                elif not proving.of_litter(item.path):
                    is_archive = is_named_like_an_archive(item.name) and is_opened(item.path)
                    (listing.archives if is_archive else listing.files).append(item.path)
        except OSError as error:
            listing.problems.append((folder, f"the folder cannot be listed: {error.strerror}"))
        listing.files.sort()
        yield listing


def looks_unmounted(folder: str) -> bool:
    with suppress(OSError):
        return bool(_MOUNT_PLACES.fullmatch(slashed(folder))) and not (
            os.listdir(folder) or os.path.ismount(folder)
        )
    return False
