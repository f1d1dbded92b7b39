"""What would be lost with a drive. It errs one way: what is not proven safe is listed."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, filterfalse

from dedupd.daemon.engine import proving
from dedupd.daemon.engine.folder_notes import pictures_covering
from dedupd.daemon.engine.held_keepers import HeldKeepers
from dedupd.daemon.engine.notes import refused_among
from dedupd.daemon.exports import known
from dedupd.daemon.planners.drives.checking import Checked, SourceCheck
from dedupd.daemon.planners.drives.drive import CHANGED, Drive, looks_unmounted
from dedupd.daemon.planners.drives.findings import Missing, MissingReason, Safe, Vouched
from dedupd.daemon.planners.drives.folder_contents import FolderContents
from dedupd.daemon.planners.drives.library import FilesOnSource, Library
from dedupd.daemon.planners.drives.rest import Rest
from dedupd.daemon.planners.drives.source_cache import SourceCache
from dedupd.daemon.planners.drives.tally import SourceTally, Tally
from dedupd.daemon.planners.progress import Progress
from dedupd.daemon.roots.companion_names import rank_of
from dedupd.daemon.sources.mounted import is_named_like_an_archive
from dedupd.daemon.sources.parts import must_be_unpacked
from dedupd.daemon.system.paths import is_top, is_within, is_within_any, upwards
from dedupd.daemon.system.tags import Tags
from dedupd.index import blob
from dedupd.index.formats import suffix_of
from dedupd.index.jobs import RunAll, Task

_ONLY_ABOUT_A_PICTURE = (".xmp", ".aae", ".thm", ".pp3", ".dop")
_NO_PICTURE = MissingReason.OTHER, MissingReason.UNREADABLE


@dataclass(slots=True)
class Inventory:
    """Goes through the drive folder by folder."""

    drive: Drive
    library: Library
    cache: SourceCache
    ignored: frozenset[MissingReason]
    taken: frozenset[MissingReason]  # these pictures are wanted, even if their kind is ignored
    rest: Rest | None
    safe: dict[str, Safe] = field(default_factory=dict)  # of the last pass, and only for an import
    tally: Tally = field(init=False)
    _known_safe: dict[str, Safe] = field(default_factory=dict)  # it outlasts a pass that is stopped
    _judge: SourceCheck = field(init=False)
    _vouched: Vouched = field(init=False)
    _waived: set[str] = field(init=False)  # the pictures that the user does not want
    _folder_tags: dict[str, Tags] = field(default_factory=dict)  # not yet seen in the library
    _signatures: dict[str, int] = field(default_factory=dict)  # by folder, as the pass began
    _claimed: set[str] = field(default_factory=set)  # companions, which their picture answers for
    _changed: set[str] = field(default_factory=set)  # while the pass went on

    def missing(self, run_all: RunAll, progress: Progress) -> Iterator[Missing]:
        self.tally = tally = Tally({top: SourceTally() for top in self.drive.tops})
        self._vouched, self._waived, self._claimed = Vouched(), set(), set()
        self._changed, self.safe = set(), {}
        self.drive.look_again()
        if self.rest:
            self.rest.look_again()
        context = self.cache.context
        self.cache.context = replace(context, facts=context.facts.for_one_pass())
        roots = [root.path for root in context.roots.active]
        on_source = FilesOnSource(self.drive, roots)
        self._judge = SourceCheck(
            self.drive,
            self.library,
            self.cache,
            on_source,
            self._known_safe,
            MissingReason.SYSTEM in self.ignored - self.taken,
        )
        archives = {member.source.path for member in self.drive.mounted.members.values()}
        named, empty = self.drive.named, []
        filled = {top for top in named if any(is_within(each, top) for each in archives)}
        self._folder_tags, self._signatures = {}, {}
        for listing in self.drive.listings():
            on_source.add(listing)
            self._signatures.setdefault(listing.folder, listing.signature())
            unread = (path for path, _ in listing.problems if not os.path.isdir(path))
            for path in (*listing.files, *listing.others, *listing.excluded, *unread):
                tally.of(path)[0].files += 1
            self._exclude(listing)
            if os.path.isdir(listing.folder) and (
                tags := self._vouched.tags_of_folder(listing.folder)
            ):
                self._folder_tags[listing.folder] = tags
            if listing.files or listing.others or listing.shown_elsewhere or listing.excluded:
                filled.update(top for top in named if is_within(listing.folder, top))
            elif looks_unmounted(listing.folder) and not _is_on_a_drive(listing.folder):
                empty.append(listing.folder)
        for absent in self.drive.exports.absent:
            tally.of(absent.path)[0].files += 1
        tops = self.drive.tops
        empty += [top for top in named if top not in filled and (top in tops or os.path.isdir(top))]
        listed, seen = set[str](), set[tuple[str, str]]()
        findings = self._with_databases_last(self._findings(run_all, progress, listed))
        for found in chain(findings, self._unplugged(empty)):
            is_unsettled_again = found.path in self._changed and found.path not in listed
            key = found.path, found.reason if self._is_an_unread_member(found) else ""
            if key not in seen or is_unsettled_again:
                seen.update((key, (found.path, "")))
                yield from self._unless_settled(found, listed)
        self._known_safe = dict(self.safe)

    def is_outdated(self) -> bool:
        """Whether a source, or a copy that was counted on, has changed since the last pass."""
        return any(each.path not in self._changed for each in self._changes())

    def _changes(self) -> Iterator[Missing]:
        unticked = self.drive.unticked.drop_changed()
        now_pictures = filter(self.drive.is_media, self._vouched.changed_others())
        for path in chain(unticked, now_pictures, self.drive.changed_since(self._signatures)):
            yield Missing(path, MissingReason.NEW, CHANGED)
        for path in self._vouched.lapsed():
            reason = "it or its copy changed while dedupd was checking; run this again"
            yield Missing(path, MissingReason.NEW, reason)

    def _with_databases_last(self, findings: Iterator[Missing]) -> Iterator[Missing]:
        """A database is the only place for what it says of a file that gets no sidecar."""
        read_with, databases, needed = self.drive.exports.read_with, list[Missing](), set[str]()
        for found in findings:
            if found.why is MissingReason.SYSTEM and found.path in read_with:
                databases.append(found)
                continue
            if found.why in _NO_PICTURE and not found.file and (item := known.item_at(found.path)):
                needed.update(p for fact in item.facts for p in read_with.get(fact.source, ()))
            yield found
        reason = "it describes a file that cannot be imported"
        for each in databases:
            yield Missing(each.path, MissingReason.OTHER, reason) if each.path in needed else each

    def _exclude(self, listing: FolderContents) -> None:
        """A picture's own sidecars are given up with it. Its other related files are not.

        An untick names its own, so that it does not reach one that came later.
        """
        wanted = (p for p in listing.files if suffix_of(p) not in _ONLY_ABOUT_A_PICTURE)
        stems = {os.path.splitext(path)[0] for path in wanted} if listing.excluded else set()
        for path in listing.excluded:
            self.tally.of(path)[0].excluded += 1
            self._waived.add(path)
            if path in self.drive.unticked:
                continue
            self.tally.add_excluded(path)
            if self.drive.is_media(path):
                ties = self.cache.context.facts.family_of(path).ties
                own = (p for p, tie in ties.items() if tie.owner == path and not tie.shared_with)
                own = (each for each in own if os.path.splitext(each)[0] not in stems)
                self._waived.update(p for p in own if suffix_of(p) in _ONLY_ABOUT_A_PICTURE)

    def _unless_settled(self, found: Missing, listed: set[str]) -> Iterator[Missing]:
        """It is settled if the user has given it up, or the folder for the rest has it."""
        is_no_picture = found.why in _NO_PICTURE
        is_no_picture &= not self._may_have_pictures(found.path)
        if not found.file and (is_no_picture or self._is_an_archives_note(found)):
            found = self._judge.as_a_systems(found)
        source = self.tally.of(found.path)[0]
        if found.goes_with and all(each in self.drive.unticked for each in found.goes_with):
            self._vouched.add_given_up(found.path)
            self._waived.add(found.path)
        is_waived = found.path in self._waived or self.drive.is_excluded(found.path)
        if self._is_an_unread_member(found):
            is_waived = self.drive.matches_a_pattern(found.path)
        elif found.why is MissingReason.UNREADABLE and not found.file:
            is_waived &= found.path not in self.drive.unticked
        if is_waived:
            source.excluded += 1
            return
        is_taken = found.why in self.taken
        is_wanted = is_taken and (found.file or found.is_copied_along)
        found = found if is_wanted else self._not_simply_ignored(found)
        path = self.rest.file_for(found, is_taken) if self.rest else ""
        if found.why in self.ignored and not (is_wanted or path):  # what is copied is not given up
            if found.is_unsure:
                found = replace(found, why=MissingReason.PRIVATE)
            archive = self.drive.archive_around(blob.true_path(found.path))
            self.tally.add_ignored(found, archive, self.drive.is_media)
            if found.why in (MissingReason.DELETED, MissingReason.PRIVATE):
                self._vouched.add_withheld(found.path)
            elif found.why in _NO_PICTURE and not found.file and self.cache.keeps_all:
                self._vouched.add_other(found.path)
            self._waived.add(found.path)
            return
        if self.rest and path and self._is_in_rest(path, self.rest):
            source.in_rest += 1
            return
        listed.add(found.path)
        self.tally.add_lack(found)
        yield found

    def _is_an_unread_member(self, found: Missing) -> bool:
        """Another member may have its name. What settles that one says nothing of this."""
        is_unread = found.why is MissingReason.UNREADABLE and not found.file
        return is_unread and bool(self.drive.archive_around(os.path.dirname(found.path)))

    def _not_simply_ignored(self, found: Missing) -> Missing:
        """`--ignore` of its kind does not reach what only may be hidden, or may hold pictures."""
        if found.why not in self.ignored:
            return found
        if found.is_unsure:
            return Missing(found.path, MissingReason.OTHER, found.reason, is_unsure=True)
        is_unread = found.why is MissingReason.OTHER and self._may_have_pictures(found.path)
        return replace(found, why=MissingReason.UNREADABLE) if is_unread else found

    def _may_have_pictures(self, path: str) -> bool:
        """An archive that was not read may have anything in it."""
        return path in self.drive.opened or must_be_unpacked(path) or is_named_like_an_archive(path)

    def _is_an_archives_note(self, found: Missing) -> bool:
        return found.why is MissingReason.ADDS and found.path in self.drive.opened

    def _is_in_rest(self, path: str, rest: Rest) -> bool:
        if path not in rest.wanted and (proof := rest.proof_for(path)):
            self._vouched.add(proof)
        return path in self._vouched

    def _findings(self, run_all: RunAll, progress: Progress, listed: set[str]) -> Iterator[Missing]:
        vouched, described = self._vouched, set[str]()
        answered, lists, done = set[str](), dict[str, list[str]](), 0
        for judged in run_all(task for each in self.drive.listings() for task in self._tasks(each)):
            if isinstance(judged, Exception):
                raise judged
            answered.update(judged.paths)
            for path, why in refused_among(
                judged.paths, judged.ended.files if judged.ended else ()
            ):
                yield Missing(path, MissingReason.UNREADABLE, why)
            yield from judged.missing
            self._count(judged)
            for safe in judged.safe.values():
                vouched.add(safe.proof)
                described.update(safe.described)
            if listing := judged.ended:
                for path in (each for each in listing.files if each not in answered):
                    pictures = pictures_covering(path)
                    if pictures is None:
                        yield self._judge.other(path, "it is not a picture or a video")
                        progress("checking", done := done + 1, self.tally.files)
                    else:
                        lists[path] = pictures
                yield from (
                    self._judge.other(p, "it is a link or a special file") for p in listing.others
                )
                answered.difference_update(listing.files)
                late = (path for path in listing.archives if path not in self.drive.opened)
                yield from (Missing(path, MissingReason.NEW, CHANGED) for path in late)
            done += len(judged.safe) + len(judged.missing)
            progress("checking", done, self.tally.files)
        yield from self.drive.left_in_archives()
        yield from self.drive.exports.absent
        yield from self._due_to_come_back()
        for folder, tags in self._folder_tags.items():
            if names := ", ".join(sorted(name for name, _ in tags)):
                reason = f"the folder has attributes that no import carries over: {names}"
                yield Missing(folder, MissingReason.ADDS, reason)
        for path, pictures in lists.items():
            if lacking := tuple(listed.intersection(pictures)):
                reason = "it describes pictures that are listed here"
                yield Missing(path, MissingReason.ADDS, reason, goes_with=lacking)
            elif not proving.of_folder_notes(
                path, lambda p: p in vouched or p in described or p in self._waived
            ):
                yield self._judge.other(path, "it says more than the library's files do")
        for found in self._changes():
            self._changed.add(found.path)
            self._waived.discard(found.path)
            yield found

    def _due_to_come_back(self) -> Iterator[Missing]:
        """A file in a `quarantine_dir` whose keeper is lost is put back on its drive."""
        context, tops = self.cache.context, self.drive.folders
        marked = (root.path for root in context.roots.remembered() if root.marker)
        if not any(is_within(a, b) or is_within(b, a) for a in marked for b in tops):
            return
        keepers = HeldKeepers(context, context.facts.held_table)
        for held in context.facts.held_table:
            is_away = is_within_any(held.lead.path, tops) and not held.is_in_its_root
            if is_away and os.path.lexists(held.lead.held) and keepers.why_keeper_fails(held):
                reason = "it is in the quarantine and has lost its keeper; `dedupd restore` it"
                yield Missing(held.lead.path, MissingReason.NEW, reason)

    def _count(self, judged: Checked) -> None:
        for path, each in judged.safe.items():
            self.tally.of(path)[0].proven[each.proof.kind] += 1
            for folder in self._folder_tags.keys() & upwards(path) if self._folder_tags else ():
                self._folder_tags[folder] = self._folder_tags[folder].difference(
                    *map(self._vouched.tags_of_folder, upwards(os.path.dirname(each.keeper)))
                )
            if each.keeper and self.library.has(path):
                self.tally.relied_on[os.path.dirname(each.keeper)] += 1
            if each.temporary_folder:
                self.tally.temporary_folders[each.keeper] = each.temporary_folder
            if each.proof.kind == "choice":
                self.tally.likely[path] = each.keeper
        if self.cache.keeps_all:
            self.safe |= judged.safe
            self._known_safe |= judged.safe
            for lack in judged.missing:
                self.safe.pop(lack.path, None)

    def _unplugged(self, empty: list[str]) -> Iterator[Missing]:
        """A drive that is not mounted looks like a folder with no files."""
        offline, tops = self.cache.context.roots.offline_places(), self.drive.folders
        known = (p for p in offline if is_within_any(p, tops) and os.path.isdir(p))
        unexplained = [
            each for each in empty if not (self.tally.sources.get(each) or SourceTally()).lacks
        ]
        for path in (*(folder for folder in known if not os.listdir(folder)), *unexplained):
            unmounted = ", as if its drive were not mounted" if os.path.isdir(path) else ""
            yield Missing(path, MissingReason.UNREADABLE, f"it is empty{unmounted}")

    def _tasks(self, listing: FolderContents) -> Iterator[Task[Checked]]:
        """Stills first, and then the RAW files and clips that belong to none."""
        for path in sorted(listing.files, key=rank_of):
            if path not in self._claimed and self.drive.is_media(path):
                related = self.cache.context.facts.family_of(path).companions
                related = tuple(filterfalse(self.drive.is_excluded, related))
                self._claimed.update(related)
                yield self._judge.picture(path, related)
        self._claimed.difference_update(listing.files)
        problems = [Missing(path, MissingReason.UNREADABLE, why) for path, why in listing.problems]
        yield _given(Checked(missing=problems, ended=listing))


def _is_on_a_drive(folder: str) -> bool:
    parent = os.path.dirname(folder)
    return not is_top(parent) and os.path.ismount(parent)


def _given(judged: Checked) -> Task[Checked]:
    yield from ()
    return judged
