"""The one place that makes a Proof. Each function reads the disk as it is at that moment."""

import hashlib
import os
from collections.abc import Callable, Collection, Container, Iterable
from functools import partial

from dedupd.daemon.engine.decision import Decision
from dedupd.daemon.engine.folder_notes import pictures_covering
from dedupd.daemon.engine.losses import sidecar_holds
from dedupd.daemon.engine.notes import read_note
from dedupd.daemon.engine.places import synced_around
from dedupd.daemon.policy.files import File
from dedupd.daemon.policy.objections import (
    HOLDS_MORE,
    WAIVABLE,
    Objection,
    RefusedError,
    Why,
    because,
)
from dedupd.daemon.policy.ranks import are_two_ends_of_a_sync
from dedupd.daemon.quarantine.batches import Made, archive_stamp
from dedupd.daemon.quarantine.emptied import possible_leftovers
from dedupd.daemon.quarantine.proof import Proof, ProofKind
from dedupd.daemon.quarantine.record import QuarantineRecord
from dedupd.daemon.quarantine.snapshot import (
    Digests,
    Snapshot,
    SourceReader,
    look_at,
    read_now,
    stamp_now,
)
from dedupd.daemon.roots.litter import is_litter_file
from dedupd.daemon.roots.previews import original_on_a_nas
from dedupd.daemon.sources.contents import ArchiveContents
from dedupd.daemon.system import views
from dedupd.daemon.system.tags import personal, tags_of
from dedupd.index import blob, system
from dedupd.index.comparison import Kind
from dedupd.index.errors import ChangedError
from dedupd.index.formats import Format, suffix_of
from dedupd.index.jobs import Task, in_worker
from dedupd.index.limits import Limits
from dedupd.index.match.matching import holds_all_of, relate
from dedupd.index.records import NOT_WHOLE, Fingerprint
from dedupd.index.work import index

LONGEST_THUMBNAIL_SIDE, _MOST_THUMBNAIL_BYTES = 400, 1 << 20


def of_decision(decision: Decision, waived: Collection[Objection] = ()) -> Task[Proof]:
    """`waived` is what the user was shown and overruled. Raises RefusedError or ChangedError."""
    for objection in (*decision.objections, *decision.waived):
        if objection not in waived or objection.why not in WAIVABLE:
            raise RefusedError(objection)
    file, keeper = decision.file, decision.keeper
    needed = {*decision.twins.values(), *([keeper.sidecar] if decision.in_sidecar else [])}
    companions = [*file.companions, *(each for each in keeper.companions if each.path in needed)]
    stamps = {each.path: each.stamp for each in companions}
    stamps |= {file.path: file.stamp} if file.data is None else {}
    # What is only read was read just now, to decide. Its stamp shows that it is still the same.
    is_only_read = file.place.is_source or file.data is not None
    paths = [keeper.side.path, *(() if is_only_read else stamps)]
    seen = yield from read_now(paths, 2 * file.size + keeper.stamp.size)
    seen.require(keeper.side.path, keeper.fingerprint.digest)
    if is_only_read:
        seen |= look_at({*stamps, *(each.source for each in (*file.listed, *keeper.listed))})
    else:
        seen.require(file.path, file.fingerprint.digest)
        yield from _require_twins(decision, seen)
    for path, stamp in stamps.items():
        if seen.stamps[path] != stamp:
            raise ChangedError(path)
    return Proof(_kind_of(decision), file.path, keeper.side.path, seen)


def _require_twins(decision: Decision, seen: Snapshot) -> Task[None]:
    for ours, theirs in decision.twins.items():
        # Notes were read to decide, and have kept their stamps since.
        is_held = suffix_of(ours) in (".json", ".xmp") or seen.digests[ours] == seen.digests[theirs]
        if not (is_held or (yield from holds_all_of(theirs, ours))):
            raise ChangedError(theirs)


def _kind_of(decision: Decision) -> ProofKind:
    comparison = decision.comparison
    given_up = (*decision.objections, *decision.waived)
    if comparison.kind is Kind.SIMILAR or any(each.why in HOLDS_MORE for each in given_up):
        return "choice"
    if comparison.damage:
        return "damaged part"
    return "identical" if comparison.kind is Kind.EXACT else "copy"


def of_choice(held: QuarantineRecord) -> Task[Proof]:
    """The user gave it up for just these keepers. Raises ChangedError."""
    assert held.chosen
    paths = [path for part in held.parts for path in (part.held, part.keeper)]
    seen = yield from read_now(paths, 2 * held.size)
    for part in held.parts:
        seen.require(part.held, part.digest)
        seen.require(part.keeper, part.keeper_digest)
    return Proof("choice", held.lead.held, held.lead.keeper, seen)


def of_replaced_sidecar(old: str, picture: str, new: str | bytes) -> Task[Proof | None]:
    """`new` was made from the old one, so another value in it is the owner's own change."""
    paths = [old, picture, *([new] if isinstance(new, str) else [])]
    seen = yield from read_now(paths, system.lstat(picture).st_size)
    data = read_note(new) if isinstance(new, str) else new
    seen.require(old, hashlib.sha256(earlier := read_note(old)).digest())
    call = partial(index.metadata.merge.successors.has_properties_of, data, earlier)
    is_carried = yield from in_worker(call, carries_bytes=True)
    return Proof("carried over", old, picture, seen) if is_carried else None


def of_sidecar(old: str, picture: File, other: str) -> Task[Proof | None]:
    """Any other sidecar stands for it only if that has each of its facts."""
    seen = yield from read_now([old, picture.path, other], picture.stamp.size)
    is_carried = yield from sidecar_holds(other, old, picture)
    return Proof("carried over", old, picture.path, seen) if is_carried else None


def of_thumbnail(file: File, original: File, kept: Proof) -> Task[Proof | None]:
    """Its program's layout names the `original`, and `kept` shows that the library has that."""
    assert original.path in kept.seen.stamps
    is_small = yield from is_thumbnail_of(file, original)
    seen = kept.seen | Snapshot({}, {file.path: file.stamp})
    return Proof("thumbnail", file.path, kept.keeper, seen) if is_small else None


def is_thumbnail_of(file: File, original: File) -> Task[bool]:
    """Whether it is a small still with no facts of its own, and its original is whole."""
    ours, theirs = file.fingerprint, original.fingerprint
    is_small = max(ours.width, ours.height) <= LONGEST_THUMBNAIL_SIDE
    is_smaller = ours.pixels < theirs.pixels or theirs.format is Format.VIDEO
    has_notes = file.tags or file.companions or any(each.label for each in file.listed)
    if not (ours.comparable and is_small and is_smaller and is_whole(original)) or has_notes:
        return False
    if _plainly_differs(ours, theirs):
        return False
    call = partial(index.metadata.frames.whole_surplus, file.side, original.side, 0)
    return not (yield from in_worker(call, file.size + original.stamp.size))


def _plainly_differs(ours: Fingerprint, theirs: Fingerprint) -> bool:
    """As if the original was ruined since. A crop and a video cannot be compared so."""
    if theirs.format is Format.VIDEO or not (ours.hashes and theirs.hashes):
        return False
    match = relate(ours, 0, theirs)
    return match.same_shape and not match.may_be_copy()


def is_whole(file: File) -> bool:
    known = file.fingerprint
    return (
        bool(known.hashes or (known.clip and known.clip.glimpses)) and not known.traits & NOT_WHOLE
    )


def is_known_whole(file: File) -> bool:
    """In other formats, a blank part can pass a scan unnoticed."""
    return is_whole(file) and file.fingerprint.format in (Format.JPEG, Format.PNG)


def of_folder_notes(path: str, is_proven: Callable[[str], bool]) -> Proof | None:
    """For a file such as `.picasa.ini`, all of whose facts are about pictures that are proven."""
    stamp, pictures = stamp_now(path), pictures_covering(path)
    if not stamp or pictures is None or tags_of(path) or not all(map(is_proven, pictures)):
        return None
    return Proof("carried over", path, "", Snapshot({}, {path: stamp}))


def of_identical(path: str, other: str, digests: Digests) -> Proof | None:
    """For a file that is no picture: `other` is a second file, with its bytes and its tags."""
    sizes = {stamp and stamp.size for stamp in map(stamp_now, (path, other))}
    if len(sizes) > 1 or None in sizes or system.is_link(other):
        return None
    if not blob.is_member(path) and views.may_be_one_file(other, path, only_reads_other=True):
        return None
    (ours, stamp), (theirs, its_stamp) = digests.of(path), digests.of(other)
    lacks_tags = tags_of(path) - tags_of(other)
    if not (stamp and its_stamp and ours == theirs) or lacks_tags:
        return None
    seen = Snapshot({path: ours, other: theirs}, {path: stamp, other: its_stamp})
    return Proof("identical", path, other, seen)


def of_litter(path: str) -> Proof | None:
    stamp = stamp_now(path) if is_litter_file(path) else None
    return Proof("litter", path, "", Snapshot({}, {path: stamp})) if stamp else None


def of_leftovers(
    folder: str, moved: Container[str], whole: Callable[[str], Fingerprint | None]
) -> list[Proof] | None:
    """For all that is left in a folder that is being emptied. None if any of it is somebody's.

    `whole` describes those of the `moved` files that, like their keepers, are known to be whole.
    """
    if tags_of(folder):
        return None
    proofs = []
    with system.scandir(folder) as listing:
        for item in (each for each in listing if each.path not in moved):
            if (paths := possible_leftovers(item)) is None:
                return None
            for path in paths:
                if not (proof := _of_nas_thumbnail(path, moved, whole) or of_litter(path)):
                    return None
                proofs.append(proof)
    return proofs


def _of_nas_thumbnail(
    path: str, moved: Container[str], whole: Callable[[str], Fingerprint | None]
) -> Proof | None:
    original = original_on_a_nas(path)
    if original not in moved or not (theirs := whole(original)) or tags_of(path):
        return None
    seen, format = look_at([path]), blob.format_of(path)
    if format is Format.JPEG and seen.stamps[path].size <= _MOST_THUMBNAIL_BYTES:
        from dedupd.index.imaging.jpeg_scans import is_plain_and_within  # these load NumPy
        from dedupd.index.media.kinds import read_bytes

        if not is_plain_and_within(data := read_note(path), LONGEST_THUMBNAIL_SIDE):
            return None
        ours = read_bytes(data, path, limits=Limits()).fingerprint
        if not ours or ours.pixels > theirs.pixels:
            return None
        if _plainly_differs(ours, theirs):
            return None
    elif seen.stamps[path].size:  # an empty one says that none could be drawn
        return None
    return Proof("thumbnail", path, original, seen)


def of_added_file(
    made: Made,
    replaced: QuarantineRecord | None,
    reader: SourceReader,
    contents_of: Callable[[str], ArchiveContents],
) -> Task[Proof]:
    """For `undo`: it is unchanged, and all that it was made from still reads as it did.

    Raises RefusedError.
    """
    # Held in a copy of the quarantine, the old file would not come back to this folder.
    is_held = replaced and os.path.dirname(replaced.lead.path) == os.path.dirname(made.path)
    if made.replaced and not is_held:
        raise RefusedError(because(Why.REPLACED_NOT_HELD))
    seen = ours = yield from read_now([made.path], made.size)
    sources = made.sources | {
        part.held: part.digest for part in (replaced.parts if replaced else ())
    }
    inherited = [personal(each.extended) for each in (replaced.attributes[:1] if replaced else ())]
    for source, digest in sources.items():
        try:
            seen |= yield from reader.read([source], made.size)
            seen.require(source, digest)
            is_one = seen.stamps[source] == ours.stamps[made.path] or _go_together(
                made.path, source
            )
        except (ChangedError, OSError):
            raise RefusedError(because(Why.SOURCE_GONE, source)) from None
        if is_one:
            raise RefusedError(because(Why.SOURCE_GONE, source))
        inherited.append(tags_of(source))
    for archive in made.archives:
        contents = contents_of(archive)
        if not (contents.stamp and _has_members_for(made, archive, contents)):
            raise RefusedError(because(Why.SOURCE_GONE, archive))
        seen |= Snapshot({}, {archive: contents.stamp})
        inherited.append(personal(contents.attributes.get(made.digest, ())))
    if ours.digests[made.path] != made.digest or tags_of(made.path).difference(*inherited):
        raise RefusedError(because(Why.EDITED))
    is_identical = made.digest in _digests_of_sources(made)
    keeper = next(iter((*made.sources, *made.archives)), "")
    return Proof("identical" if is_identical else "carried over", made.path, keeper, seen)


def _go_together(path: str, source: str) -> bool:
    """Whether to delete the one deletes the other, through a link, a second view or a sync."""
    ours, theirs = (synced_around(os.path.dirname(each)) for each in (path, source))
    is_synced = are_two_ends_of_a_sync(path, ours, source, theirs)
    return is_synced or views.may_be_one_file(path, source, only_reads_other=True)


def _has_members_for(made: Made, archive: str, contents: ArchiveContents) -> bool:
    if digests := made.members.get(archive):
        by_name = [contents.digests.get(name) for name in made.names.get(archive, ())]
        has_names = by_name == digests or archive_stamp(archive) == made.archives[archive]
        return has_names and contents.attributes.keys() >= set(digests)
    # Release 0.3 noted only the archive's size and date, and not which members it had used.
    is_as_it_was = contents.is_whole and archive_stamp(archive) == made.archives[archive]
    return made.digest in contents.attributes or (suffix_of(made.path) == ".xmp" and is_as_it_was)


def _digests_of_sources(made: Made) -> Iterable[bytes]:
    yield from made.sources.values()
    yield from (digest for digests in made.members.values() for digest in digests)
