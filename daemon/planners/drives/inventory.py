"""What would be lost with a drive. It errs one way: what is not proven safe is listed."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain

from dedupd.daemon.engine import proving
from dedupd.daemon.engine.folder_notes import pictures_covering
from dedupd.daemon.engine.notes import refused_among
from dedupd.daemon.planners.drives.checking import Checked, SourceCheck
from dedupd.daemon.planners.drives.drive import CHANGED, Drive, looks_unmounted
from dedupd.daemon.planners.drives.findings import Missing, MissingReason, Safe, Vouched
from dedupd.daemon.planners.drives.folder_contents import FolderContents
from dedupd.daemon.planners.drives.library import FilesOnSource, Library
from dedupd.daemon.planners.drives.source_cache import SourceCache
from dedupd.daemon.planners.progress import Progress
from dedupd.daemon.roots.companion_names import rank_of
from dedupd.daemon.system.paths import is_top, is_within, is_within_any, upwards
from dedupd.daemon.system.tags import Tags, tags_of
from dedupd.index import blob
from dedupd.index.jobs import RunAll, Task


@dataclass(slots=True)
class Tally:
    """What a verdict is worded from."""

    files: int = 0
    lacks: Counter[MissingReason] = field(default_factory=Counter)
    lacking_sources: set[str] = field(default_factory=set)
    temporary_folders: dict[str, str] = field(default_factory=dict)  # by the keeper that is in one
    likely: dict[str, str] = field(default_factory=dict)  # each video, and its keeper
    thumbnails: int = 0
    would_prefer_help: bool = False


@dataclass(slots=True)
class Inventory:
    """Goes through the drive folder by folder."""

    drive: Drive
    library: Library
    cache: SourceCache
    # Kept only for an import. What is in it is not judged again while its proof holds.
    safe: dict[str, Safe] = field(default_factory=dict)
    tally: Tally = field(default_factory=Tally)
    _judge: SourceCheck = field(init=False)
    _folder_tags: dict[str, Tags] = field(default_factory=dict)  # not yet seen in the library
    _signatures: dict[str, int] = field(default_factory=dict)  # by folder, as the pass began
    _claimed: set[str] = field(default_factory=set)  # companions, which their picture answers for

    def missing(self, run_all: RunAll, progress: Progress) -> Iterator[Missing]:
        self.tally = tally = Tally()
        context = self.cache.context
        self.cache.context = replace(context, facts=context.facts.for_one_pass())
        roots = [root.path for root in context.roots.active]
        on_source = FilesOnSource(self.drive, roots)
        self._judge = SourceCheck(self.drive, self.library, self.cache, on_source, self.safe)
        archives = {member.source.path for member in self.drive.mounted.members.values()}
        named, empty = self.drive.named, []
        filled = {top for top in named if any(is_within(each, top) for each in archives)}
        self._folder_tags, self._signatures = {}, {}
        for listing in self.drive.listings():
            on_source.add(listing)
            self._signatures.setdefault(listing.folder, listing.signature())
            tally.files += len(listing.files) + len(listing.others)
            tally.files += sum(not os.path.isdir(path) for path, _ in listing.problems)
            if os.path.isdir(listing.folder) and (tags := tags_of(listing.folder)):
                self._folder_tags[listing.folder] = tags
            if listing.files or listing.others or listing.shown_elsewhere:
                filled.update(top for top in named if is_within(listing.folder, top))
            elif looks_unmounted(listing.folder) and not _is_on_a_drive(listing.folder):
                empty.append(listing.folder)
        tops = self.drive.tops
        empty += [top for top in named if top not in filled and (top in tops or os.path.isdir(top))]
        listed = set[str]()
        for found in chain(self._findings(run_all, progress, listed), self._unplugged(empty)):
            if found.path not in listed:
                listed.add(found.path)
                tally.lacks[found.why] += 1
                path = blob.true_path(found.path)
                tally.lacking_sources.update(top for top in self.drive.tops if is_within(path, top))
                tally.would_prefer_help |= found.would_count_if_preferred
                yield found

    def _findings(self, run_all: RunAll, progress: Progress, listed: set[str]) -> Iterator[Missing]:
        vouched, described = Vouched(), set[str]()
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
        for folder, tags in self._folder_tags.items():
            if names := ", ".join(sorted(name for name, _ in tags)):
                reason = f"the folder has attributes that no import carries over: {names}"
                yield Missing(folder, MissingReason.ADDS, reason)
        for folder in self.drive.changed_since(self._signatures):
            yield Missing(folder, MissingReason.NEW, CHANGED)
        for path in vouched.lapsed():
            reason = "it or the library's copy changed while dedupd was checking; run this again"
            yield Missing(path, MissingReason.NEW, reason)
        for path, pictures in lists.items():
            if not listed.isdisjoint(pictures):
                yield Missing(
                    path, MissingReason.ADDS, "it describes pictures that are listed here"
                )
            elif not proving.of_folder_notes(path, lambda p: p in vouched or p in described):
                yield self._judge.other(path, "it says more than the library's files do")

    def _count(self, judged: Checked) -> None:
        for path, each in judged.safe.items():
            self.tally.thumbnails += not each.keeper
            for folder in self._folder_tags.keys() & upwards(path) if self._folder_tags else ():
                self._folder_tags[folder] = self._folder_tags[folder].difference(
                    *map(tags_of, upwards(os.path.dirname(each.keeper)))
                )
            if each.temporary_folder:
                self.tally.temporary_folders[each.keeper] = each.temporary_folder
            if each.proof.kind == "choice":
                self.tally.likely[path] = each.keeper
        if self.cache.keeps_all:
            self.safe |= judged.safe
            for lack in judged.missing:
                self.safe.pop(lack.path, None)

    def _unplugged(self, empty: list[str]) -> Iterator[Missing]:
        """A drive that is not mounted looks like a folder with no files."""
        offline, tops = self.cache.context.roots.offline_places(), self.drive.folders
        known = (p for p in offline if is_within_any(p, tops) and os.path.isdir(p))
        unexplained = [each for each in empty if each not in self.tally.lacking_sources]
        for path in (*(folder for folder in known if not os.listdir(folder)), *unexplained):
            unmounted = ", as if its drive were not mounted" if os.path.isdir(path) else ""
            yield Missing(path, MissingReason.UNREADABLE, f"it is empty{unmounted}")

    def _tasks(self, listing: FolderContents) -> Iterator[Task[Checked]]:
        """Stills first, and then the RAW files and clips that belong to none."""
        for path in sorted(listing.files, key=rank_of):
            if path not in self._claimed and self.drive.is_media(path):
                related = self.cache.context.facts.family_of(path).companions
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
