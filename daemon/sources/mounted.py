"""The archives of one command: their members as folders, and as files for worker processes."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

from dedupd.daemon.sources import compressed
from dedupd.daemon.sources.archive import Archive
from dedupd.daemon.sources.member import Member, OutOfReachError
from dedupd.daemon.sources.parts import (
    UNPACK_FIRST,
    doubtful_folders,
    doubtful_names,
    must_be_unpacked,
    name_without_marks,
    without_suffix,
)
from dedupd.daemon.sources.spool import Spool
from dedupd.daemon.sources.tars import Tar
from dedupd.daemon.sources.zips import Zip
from dedupd.daemon.system import text
from dedupd.daemon.system.paths import joined, unslashed
from dedupd.index import blob, jobs
from dedupd.index.comparison import Side
from dedupd.index.errors import ChangedError, UnreadableError
from dedupd.index.imaging.files import opened
from dedupd.index.jobs import Job, RunAll, T, Task
from dedupd.index.metadata.model.described import Described
from dedupd.index.records import Reading

_RESOURCE_FORKS = "__MACOSX/"  # where macOS puts the `._` file of each member of a zip


def archive_at(path: str, file: str = "", outer: Archive | None = None) -> Archive | None:
    """By its content. What only has an archive's name is opened too, and reported as damaged.

    One that is a member of an `outer` archive is read from the `file` that has its bytes.
    """
    with opened(file or path) as (stream, _):
        head = stream.read(512)
    if must_be_unpacked(path, head):
        raise UnreadableError(UNPACK_FIRST)
    is_stream = head.startswith(compressed.MARKS)
    if is_stream or (head[257:262] == b"ustar" and not head.startswith(b"PK\3\4")):
        return Tar(path, is_stream, file, outer)
    if head.startswith(b"PK") or path.lower().endswith(".zip"):
        return Zip(path, file, outer)
    return Tar(path, False, file, outer) if is_named_like_an_archive(path) else None


def is_named_like_an_archive(path: str) -> bool:
    return without_suffix(path) != path and not os.path.basename(path).startswith("._")


class Mounted:
    """Makes the members of archives reachable through `blob`, until it is closed."""

    def __init__(self, state_dir: str) -> None:
        self.spool = Spool(state_dir)
        self.members: dict[str, Member] = {}  # by each path that a member is reached at
        self.archives: list[Archive] = []
        self.inner: dict[str, Archive] = {}  # the members that are archives themselves
        self._shows_files = False

    def close(self) -> None:
        blob.unmount_all()
        self.spool.close()
        for each in self.archives:
            each.close()

    def members_of(self, archive: Archive) -> Iterator[Member]:
        self.archives.append(archive)
        for header in archive.headers():
            member = Member(archive, header, self.spool, header.problem)
            if member.path in self.members:
                member.problem = "an earlier member of the archive has the same name"
            if not member.problem:
                self._add({member.path: member})
            if (
                member.problem
                or archive.outer
                or not is_named_like_an_archive(member.path)
                or not self._opens_as_an_archive(member)
            ):
                yield member
        archive.close()  # a drive may hold more archives than a process can have open

    def _opens_as_an_archive(self, member: Member) -> bool:
        try:
            if inner := archive_at(member.path, member.as_lasting_file(), member.source):
                self.inner[member.path], inner.has_guessed_name = inner, member.has_guessed_name
        except (OSError, ChangedError, UnreadableError) as error:
            member.problem = text.cause(error)
        return member.path in self.inner

    def show(self, path: str, at: str) -> None:
        """Make a file or a member reachable at a second path."""
        blob.show(path, at)
        self._shows_files = True
        if member := self.members.get(path):
            self.members[at] = member

    def _add(self, members: dict[str, Member]) -> None:
        self.members |= members
        blob.mount(members, {})

    def as_folders(self, together: list[list[Member]]) -> dict[str, list[str]]:
        """The files of each folder, for archives that make one source.

        Takeout splits a folder over several archives, and a picture from its JSON. So all are
        shown under the first archive's path, but for the files whose names would clash.
        """
        folders: dict[str, dict[str, Member]] = defaultdict(dict)
        first = next((members[0].source.path for members in together if members), "")
        parts = [_by_folder(members) for members in together]
        named = Counter(os.path.join(i, name) for part in parts for i in part for name in part[i])
        apart, unjoined = doubtful_names(named), doubtful_folders(first, named)
        for members, part in zip(together, parts, strict=True):
            for inner, files in part.items():
                shared = os.path.join(first, unslashed(inner)).rstrip(os.sep)
                own = os.path.join(members[0].source.path, unslashed(inner)).rstrip(os.sep)
                for name, member in files.items():
                    is_apart = name_without_marks(os.path.join(inner, name)) in apart
                    is_apart |= inner in unjoined
                    folders[own if is_apart or name in folders[shared] else shared][name] = member
        names = defaultdict(set, {folder: set(files) for folder, files in folders.items()})
        tops = {members[0].source.path for members in together if members}
        for folder, files in folders.items():
            self._add({joined(folder, name): member for name, member in files.items()})
            while folder not in tops:
                folder, name = os.path.split(folder)
                names[folder].add(name)
        blob.mount({}, {folder: sorted(each) for folder, each in names.items()})
        return {f: sorted(joined(f, name) for name in folders[f]) for f in sorted(folders)}

    def let_streams_start_again(self, allowed: bool) -> None:
        for each in self.archives:
            each.may_start_again = allowed

    def running_on(self, run_all: RunAll) -> RunAll:
        """Like `run_all`, for tasks whose jobs may name members."""

        def run(tasks: Iterable[Task[Any]]) -> Iterator[Any]:
            remaining, paused = iter(tasks), [True]

            def until_full() -> Iterator[Task[Any]]:
                for task in remaining:
                    is_plain = not (self.members or self._shows_files)
                    yield task if is_plain else jobs.through(task, self._run)
                    if self.spool.is_full():  # let a large video be done with before the next
                        return paused.append(True)

            while paused and paused.pop():
                yield from run_all(until_full())

        return run

    def _run(self, job: Job) -> Task[Any]:
        if (paths := jobs.hashed_by(job)) and any(map(blob.is_member, paths)):
            plain = [blob.file_shown_at(path) for path in paths if not blob.is_member(path)]
            read = iter((yield jobs.hashing(plain, job.size)) if plain else ())
            known = ((blob.recorded_digest(path), path) for path in paths)
            return [(digest, blob.stamp_of(p)) if digest else next(read) for digest, p in known]
        with ExitStack() as in_use:
            try:
                result = yield replace(job, arguments=self._with_files(job.arguments, in_use))
            except OSError as error:
                raise OutOfReachError if error.filename in self.members else error from None
        first = job.arguments[0].path if isinstance(job.arguments[0], Side) else job.arguments[0]
        if isinstance(result, Reading) and result.stamp and blob.is_member(first):
            return replace(result, stamp=blob.stamp_of(first))
        return result

    def _with_files(self, value: T, in_use: ExitStack) -> T | Any:
        """A job's arguments, with a temporary file in the place of each member."""
        if isinstance(value, Side) and (member := self.members.get(value.path)):
            side = replace(value, metadata=member.metadata)
            with suppress(OutOfReachError):  # its metadata may be all that the job needs
                return replace(side, path=self._with_files(value.path, in_use))
            return side
        if isinstance(value, Side):
            return replace(value, path=blob.file_shown_at(value.path))
        if isinstance(value, Described):
            return replace(value, side=self._with_files(value.side, in_use))
        if isinstance(value, str) and (member := self.members.get(value)):
            in_use.enter_context(self.spool.using(member.path))
            return member.as_file()
        if isinstance(value, list | tuple) and type(value) in (list, tuple):
            return type(value)(self._with_files(each, in_use) for each in value)
        return blob.file_shown_at(value) if isinstance(value, str) else value


def _by_folder(members: list[Member]) -> dict[str, dict[str, Member]]:
    found: dict[str, dict[str, Member]] = defaultdict(dict)
    for member in sorted(members, key=lambda each: each.header.name.startswith(_RESOURCE_FORKS)):
        folder, name = os.path.split(member.header.name)
        beside = (folder + "/").removeprefix(_RESOURCE_FORKS).rstrip("/")
        is_fork = name.startswith("._") and name not in found.get(beside, ())
        found[beside if is_fork else folder][name] = member
    return found
