"""Find the files that belong to a picture: sidecars, a Live Photo's clip, the RAW of a JPEG."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from dedupd.daemon.roots import apple_double, claims
from dedupd.daemon.roots.companion_names import (
    APPLE_DOUBLE,
    SIDECAR_FOLDERS,
    Rank,
    apple_double_of,
    follows,
    is_cut_short,
    is_named_for,
    is_sidecar,
    likely_names,
    name_beside,
    own_stem,
    picture_folder,
    rank_of,
    role_of,
    stems_of,
    whole_stems_of,
)
from dedupd.daemon.roots.listings import NAMES_A_QUESTION, Listing, names_in
from dedupd.daemon.system.clock import NEVER
from dedupd.daemon.system.paths import joined
from dedupd.index import blob
from dedupd.index.metadata.dates.headers import Header

__all__ = [
    "Families",
    "Family",
    "follows",
    "is_named_for",
    "is_sidecar",
    "name_beside",
    "picture_folder",
    "role_of",
    "stems_of",
]

_KEPT_NAMES, _KEPT_FOLDERS = 500_000, 64


@dataclass(frozen=True, slots=True)
class Tie:
    """How one companion stands to a picture."""

    owner: str  # the picture, or the clip or RAW of it, that it does belong to; or else nothing
    shared_with: tuple[str, ...] = ()  # the other pictures that it might belong to


@dataclass(frozen=True, slots=True)
class Family:
    """The files that a file's name ties it to."""

    companions: tuple[str, ...] = ()  # all that might belong to it
    others: tuple[str, ...] = ()  # pictures that share its stem, or one of those companions
    lead: str = ""  # the picture or the video of which it is itself a companion
    ties: Mapping[str, Tie] = field(default_factory=dict)  # for each companion, and for the litter
    litter: tuple[str, ...] = ()  # `._` files with no tags, which go along but keep nothing
    folder_files: tuple[str, ...] = ()  # those that describe the whole folder, and never go along


class Families:
    """Finds each file's Family, in time that does not depend on the size of its folder."""

    def __init__(self) -> None:
        self._listings: dict[str, Listing] = {}
        # An archive is read only once, so whoever reads it leaves the headers of its members here.
        self.member_headers: dict[str, Header] = {}
        self._lock = threading.Lock()  # the server's threads must never see half a listing

    def changed(self, folder: str) -> None:
        with self._lock:
            if listing := self._listings.get(folder):
                listing.trusted_until = 0.0

    def clear(self) -> None:
        with self._lock:
            self._listings.clear()

    def of(self, path: str, read_at: str = "", as_of: float = NEVER) -> Family:
        """`read_at` is where the file's bytes are, if it is not at `path` now.

        A listing of its folder that was read after the monotonic time `as_of` is not read again.
        """
        with self._lock:
            return self._family(path, read_at or path, as_of)

    def folder_files(self, path: str) -> tuple[str, ...]:
        with self._lock:
            (main := self._listing(picture_folder(path))).refresh()
            return _folder_files(main)

    def _family(self, path: str, read_at: str, as_of: float) -> Family:
        name, main = os.path.basename(path), self._listing(picture_folder(path))
        if not main.refresh(as_of):
            likely = [*likely_names(name), *_likely_stills(name), APPLE_DOUBLE + name]
            main.look_up([*SIDECAR_FOLDERS, *likely])
        found = self._named_like(path, main) if main.followers or main.subfolders else ()
        namesakes = _namesakes(path, found, main)
        if not (found or namesakes or APPLE_DOUBLE + name in main.names):
            return Family(folder_files=_folder_files(main))
        related = [each for each in namesakes if self._go_together(path, read_at, each)]
        rank, stems = rank_of(path), stems_of(name)
        followers = [each for each in related if each in found and rank_of(each) > rank]
        rivals = [each for each in namesakes if each not in followers]
        ties = {each: Tie(path, self._other_leads(each, rivals, main)) for each in followers}
        sidecars = [each for each in found if rank_of(each) is Rank.SIDECAR]
        if rank is Rank.SIDECAR:  # a proxy or a thumbnail, which is media too
            sidecars = [each for each in sidecars if is_named_for(each, path)]
        ties |= _sidecar_ties(path, sidecars, followers, rivals, main)
        bare = _add_apple_doubles(path, ties, main)
        leads = (
            each
            for each in sorted(related, key=lambda each: (rank_of(each), -claims.claim(path, each)))
            if rank_of(each) < rank and stems_of(os.path.basename(each)) & stems
        )
        sharers = {each for tie in ties.values() for each in tie.shared_with}
        return Family(
            companions=tuple(sorted(ties.keys() - bare)),
            others=tuple(
                each
                for each in rivals
                if each in related and (rank_of(each) < max(rank, Rank.RAW) or each in sharers)
            ),
            lead=next(leads, ""),
            ties=ties,
            litter=tuple(sorted(bare)),
            folder_files=_folder_files(main),
        )

    def _named_like(self, path: str, main: Listing) -> tuple[str, ...]:
        """The sidecars, clips and RAW files that share one of its stems."""
        name = os.path.basename(path)
        stems = stems_of(name)
        found = {os.path.join(main.folder, each) for each in main.related(stems)}
        for listing in self._below(main):
            if not listing.refresh():
                listing.look_up(filter(is_sidecar, likely_names(name)))
            sidecars = filter(is_sidecar, listing.related(stems))
            found.update(os.path.join(listing.folder, each) for each in sidecars)
        return _existing(found - {path})

    def _go_together(self, path: str, read_at: str, other: str) -> bool:
        """False for a photo and a video that only happen to have one name."""
        ranks = rank_of(path), rank_of(other)
        if max(ranks) is not Rank.VIDEO or min(ranks) is Rank.VIDEO:
            return True
        ours, theirs = self.header_of(read_at), self.header_of(other)
        return claims.is_clip_of(*((ours, theirs) if ranks[0] is Rank.VIDEO else (theirs, ours)))

    def _other_leads(self, follower: str, rivals: list[str], main: Listing) -> tuple[str, ...]:
        leads = (e for e in _fitting(follower, rivals, main) if rank_of(e) < rank_of(follower))
        return tuple(each for each in leads if self._go_together(follower, follower, each))

    def header_of(self, path: str) -> Header | None:
        return self.member_headers.get(blob.true_path(path)) or claims.header_at(path)

    def _below(self, main: Listing) -> Iterator[Listing]:
        for name in sorted(main.subfolders):
            folder = os.path.join(main.folder, name)
            # Capture One keeps a folder for each of its versions.
            inner = names_in(folder) if name.lower() == "captureone" else []
            for each in (folder, *(os.path.join(folder, n) for n in inner)):
                if picture_folder(os.path.join(each, "any.xmp")) != each:
                    yield self._listing(each)

    def _listing(self, folder: str) -> Listing:
        """Small listings make way first: a large one is what is costly to read again."""
        if (listing := self._listings.pop(folder, None)) is None:
            listing, kept = Listing(folder), self._listings
            if len(kept) >= _KEPT_FOLDERS:
                kept = {f: each for f, each in kept.items() if len(each.names) > NAMES_A_QUESTION}
            while len(kept) > 4 and (
                len(kept) >= _KEPT_FOLDERS or sum(len(e.names) for e in kept.values()) > _KEPT_NAMES
            ):
                del kept[next(iter(kept))]
            self._listings = kept
        self._listings[folder] = listing
        return listing


def _existing(paths: set[str]) -> tuple[str, ...]:
    return tuple(filter(blob.exists, sorted(paths)))


def _folder_files(listing: Listing) -> tuple[str, ...]:
    return tuple(os.path.join(listing.folder, name) for name in sorted(listing.folder_files))


def _namesakes(path: str, found: Iterable[str], main: Listing) -> tuple[str, ...]:
    """The other pictures and videos that share its stem, or that of a file `found` beside it."""
    name = os.path.basename(path)
    stems = whole_stems_of(name) if follows(name) else {own_stem(name)}
    stems = stems.union(*(main.stems_filed(os.path.basename(each)) for each in found))
    media = {each for stem in stems for each in main.stills.get(stem, ())}
    media.update(each for each in main.related(stems) if not is_sidecar(each))
    if media <= {name} and path == joined(main.folder, name):  # as for nearly every picture
        return ()
    return _existing({os.path.join(main.folder, each) for each in media} - {path})


def _fitting(companion: str, pictures: Iterable[str], main: Listing) -> list[str]:
    stems = main.stems_filed(os.path.basename(companion))
    return [each for each in pictures if stems & stems_of(os.path.basename(each))]


def _sidecar_ties(
    path: str, sidecars: list[str], followers: list[str], rivals: list[str], main: Listing
) -> dict[str, Tie]:
    ties, is_alone = {}, sum(map(is_cut_short, sidecars)) == 1
    for sidecar in sidecars:
        fitting = _fitting(sidecar, rivals, main)
        if not claims.is_a_rivals(sidecar, path, fitting):
            # `a.jpg.json` is not `a.png`'s, though it is an edit's such as `a-edited.jpg`.
            sharers = (each for each in fitting if not claims.is_a_rivals(sidecar, each, [path]))
            owner = claims.owner_of(sidecar, path, followers, fitting, is_alone)
            ties[sidecar] = Tie(owner, tuple(sharers))
    return ties


def _add_apple_doubles(path: str, ties: dict[str, Tie], main: Listing) -> set[str]:
    """Each goes where the file of its name goes. Gives those that hold no tags."""
    bare = set()
    for owner, tie in ((path, Tie(path)), *ties.items()):
        folder, name = os.path.split(double := apple_double_of(owner))
        is_there = (folder != main.folder or name in main.names) and blob.exists(double)
        if is_there and (attributes := apple_double.attributes_in(double)) is not None:
            ties[double] = Tie(tie.owner and owner, tie.shared_with)
            if not attributes:
                bare.add(double)
    return bare


def _likely_stills(name: str) -> list[str]:
    stem = os.path.splitext(name)[0]
    return [stem + end for end in (".jpg", ".JPG", ".jpeg", ".JPEG", ".heic", ".HEIC", ".png")]
