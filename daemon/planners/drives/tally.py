"""What was found on the sources, in numbers and a few examples. A verdict is worded from it."""

import os
from bisect import insort
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from dedupd.daemon.planners.drives.findings import Missing, MissingReason
from dedupd.daemon.planners.drives.systems import DOCUMENTS
from dedupd.daemon.system.paths import is_within, steps_of
from dedupd.index import blob, system
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of

_MOST_EXAMPLES = 10
_LARGEST_ICON = 100_000  # bytes, in the formats that programs draw with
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
    likely: dict[str, str] = field(default_factory=dict)  # each video, and its keeper
    # Those that the owner may not have meant, by folder.
    given_up: dict[MissingReason, Counter[str]] = field(
        default_factory=lambda: defaultdict(Counter)
    )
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

    def add_ignored(self, missing: Missing, archive: str) -> None:
        self.of(missing.path)[0].ignored[missing.why] += 1
        if archive and missing.why is MissingReason.PRIVATE:
            self.private_archives.add(archive)
        suffix = suffix_of(missing.path)
        is_a_picture = suffix in _UNREAD_MEDIA or (
            suffix in MEDIA_SUFFIXES and not _is_an_icon(missing.path)
        )
        is_a_guess = missing.why in (MissingReason.SYSTEM, MissingReason.DELETED)
        is_unexpected = (missing.why is MissingReason.OTHER or missing.is_unsure) and is_a_picture
        if is_unexpected or (is_a_guess and (is_a_picture or suffix in DOCUMENTS)):
            self.given_up[missing.why][os.path.dirname(missing.path)] += 1
        elif is_a_guess and os.path.isdir(missing.path) and not system.is_link(missing.path):
            self.unlisted.append(missing.path)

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


def _is_an_icon(path: str) -> bool:
    with suppress(OSError):
        is_drawn = suffix_of(path) in (".png", ".gif", ".bmp")
        return is_drawn and blob.stamp_of(path).size <= _LARGEST_ICON
    return False
