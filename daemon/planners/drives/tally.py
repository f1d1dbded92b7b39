"""What was found on the sources, in numbers and a few examples. A verdict is worded from it."""

import os
from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from dedupd.daemon.exports.documents import head_of
from dedupd.daemon.planners.drives.findings import Missing, MissingReason
from dedupd.daemon.planners.drives.systems import DOCUMENTS
from dedupd.daemon.policy.discarded import is_a_systems_trash
from dedupd.daemon.sources import compressed
from dedupd.daemon.system.paths import is_within, steps_of, upwards
from dedupd.index import blob, system
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of

_MOST_EXAMPLES = 10
EXCLUDED = "excluded"
_GUESSED = MissingReason.SYSTEM, MissingReason.DELETED
_ARCHIVE_MARKS = (b"PK\3\4", b"\x28\xb5\x2f\xfd", *compressed.MARKS)
_LARGEST_ICON = 20_000  # bytes, in the formats that programs draw with
_UNREAD_MEDIA = frozenset(
    f".{each}"
    for each in """jp2 j2k jpf jpx jxr wdp hdp pcx tga pct pict pcd fpx psd psb xcf psp pspimage kra
    exr hdr ppm pgm pbm pnm iff lbm sfw kdc mix mpo jps insp insv lfp djvu dcm rm rmvb ogv dv mxf
    braw r3d""".split()  # noqa: SIM905
)
_OUT_OF_SIGHT = ("AppData", "Library", "Program Files", "ProgramData", "Windows", ".")


@dataclass(slots=True)
class SourceTally:
    """For one folder or archive that was named."""

    files: int = 0
    lacks: Counter[MissingReason] = field(default_factory=Counter)
    ignored: Counter[MissingReason] = field(default_factory=Counter)
    excluded: int = 0
    proven: Counter[str] = field(default_factory=Counter)  # by the kind of proof
    in_rest: int = 0


@dataclass(slots=True)
class Tally:
    """For all of them."""

    sources: dict[str, SourceTally]
    lacks: Counter[MissingReason] = field(default_factory=Counter)
    pictures: Counter[MissingReason] = field(default_factory=Counter)  # of those
    examples: dict[MissingReason, list[Missing]] = field(default_factory=lambda: defaultdict(list))
    temporary_folders: dict[str, str] = field(default_factory=dict)  # by the keeper that is in one
    relied_on: Counter[str] = field(default_factory=Counter)  # by a source inside the library
    likely: dict[str, str] = field(default_factory=dict)  # each video, and its keeper
    # Those that the owner may not have meant, by folder.
    given_up: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    unlisted: list[str] = field(default_factory=list)  # folders that were given up unread
    private_archives: set[str] = field(default_factory=set)  # with members that were ignored
    would_prefer_help: bool = False

    @property
    def files(self) -> int:
        return sum(each.files for each in self.sources.values())

    def of(self, path: str) -> list[SourceTally]:
        """The source that it is in. A part that is missing is in none, and so concerns all."""
        path = blob.true_path(path)
        own = [each for top, each in self.sources.items() if is_within(path, top)]
        return own or list(self.sources.values())

    def add_ignored(self, missing: Missing, archive: str, is_media: Callable[[str], bool]) -> None:
        path, why = missing.path, missing.why
        self.of(path)[0].ignored[why] += 1
        if archive and why is MissingReason.PRIVATE:
            self.private_archives.add(archive)
        if why in _GUESSED and os.path.isdir(path) and not system.is_link(path):
            self.unlisted.append(path)
        elif _may_be_missed(missing, is_media):
            self.given_up[why][os.path.dirname(path)] += 1

    def add_excluded(self, path: str) -> None:
        """A pattern may match more than was meant."""
        if suffix_of(path) in MEDIA_SUFFIXES or suffix_of(path) in DOCUMENTS:
            self.given_up[EXCLUDED][os.path.dirname(path)] += 1

    def add_lack(self, missing: Missing) -> None:
        for counts in (self.lacks, *(each.lacks for each in self.of(missing.path))):
            counts[missing.why] += 1
        self.pictures[missing.why] += bool(missing.file)
        self.would_prefer_help |= missing.would_count_if_preferred
        insort(self.examples[missing.why], missing, key=_most_telling_first)
        del self.examples[missing.why][_MOST_EXAMPLES:]


def _most_telling_first(missing: Missing) -> tuple[bool, bool, bool, int]:
    steps = steps_of(os.path.dirname(missing.path))
    is_out_of_sight = any(step.startswith(_OUT_OF_SIGHT) for step in steps)
    return is_out_of_sight, suffix_of(missing.path) not in DOCUMENTS, not missing.file, len(steps)


def _may_be_missed(missing: Missing, is_media: Callable[[str], bool]) -> bool:
    """Whether its owner may not have thought of it when they gave up its kind."""
    path, suffix = missing.path, suffix_of(missing.path)
    if missing.why is MissingReason.DELETED and not any(map(is_a_systems_trash, upwards(path))):
        return True  # a person may name a folder `Bin`
    if missing.why is MissingReason.OTHER:
        return suffix in _UNREAD_MEDIA or suffix in MEDIA_SUFFIXES or _may_be_an_archive(path)
    if missing.why not in _GUESSED:
        return missing.is_unsure and suffix in MEDIA_SUFFIXES
    if suffix:
        is_a_picture = suffix in _UNREAD_MEDIA or suffix in MEDIA_SUFFIXES
        return suffix in DOCUMENTS or (is_a_picture and not _is_an_icon(path))
    return "cache" not in path.lower() and is_media(path)


def _may_be_an_archive(path: str) -> bool:
    return suffix_of(path) not in DOCUMENTS and head_of(path, 8).startswith(_ARCHIVE_MARKS)


def _is_an_icon(path: str) -> bool:
    with suppress(OSError):
        is_drawn = suffix_of(path) in (".png", ".gif", ".bmp")
        return is_drawn and blob.stamp_of(path).size <= _LARGEST_ICON
    return False
