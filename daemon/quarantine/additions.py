"""Make new files in a user's folders, each whole or not at all, and take such files away again."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from dedupd.daemon.event_log import EventLog, event
from dedupd.daemon.quarantine import transfer
from dedupd.daemon.quarantine.batches import Made
from dedupd.daemon.quarantine.index_writer import IndexWriter
from dedupd.daemon.quarantine.record import new_id
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.system import durable
from dedupd.daemon.system.attributes import ACL, Attributes, Extended
from dedupd.daemon.system.claims import claimed
from dedupd.daemon.system.errors import all_at_once, each_of
from dedupd.daemon.system.locks import is_locked, locked
from dedupd.daemon.system.native import native
from dedupd.daemon.system.paths import nearest_folder
from dedupd.index import blob, system
from dedupd.index.errors import ChangedError, DedupdError
from dedupd.index.imaging.files import digest_of
from dedupd.index.records import FileState, Fingerprint, Mark
from dedupd.index.system import open_file

if TYPE_CHECKING:
    from dedupd.daemon.quarantine.proof import Proof

FORMAT = 1
_CHUNK_BYTES = 1 << 20
_LOGGED = "id", "source", "merged"
free_names = transfer.free_names
Intent = dict[str, Any]  # the fields of the event that is to be logged, `top` and `ready`


@dataclass(frozen=True, slots=True, kw_only=True)
class NewFile:
    """A file to make, as a copy of `source` or else from `data`."""

    path: str
    event: str  # what the log calls it
    source: str
    data: bytes
    like: str  # the file whose owner, group and mode it takes, if any
    tags: Extended  # extended attributes that it gets in addition to its source's
    is_companion: bool
    fingerprint: Fingerprint | None
    marks: Mark
    is_rest: bool = False  # it is not indexed, and need not be in a root
    needs: str = ""  # a file of the same plan, without which it would be an orphan
    merged: dict[str, Any] | None = None  # what a sidecar gains, for the log


@dataclass(frozen=True, slots=True)
class Staged:
    """A new file under a hidden name, written and read back."""

    file: NewFile
    intent: Intent
    entry: list[Intent]  # the intents of its whole group
    digest: bytes
    size: int


class Additions:
    """The intents of a group of files share one entry, which its process keeps locked.

    So an entry that is not locked was left by a process that died.
    """

    def __init__(
        self, state_dir: str, index_writer: IndexWriter, roots: Roots, log: EventLog
    ) -> None:
        self._state_dir, self._folder = state_dir, os.path.join(state_dir, "adding")
        self._index_writer, self._roots, self._log = index_writer, roots, log

    @contextmanager
    def staged(self, files: list[NewFile]) -> Iterator[list[Staged | Exception]]:
        """Reads the sources in the order given. What is not published is removed at the end."""
        entry = [
            _intent(
                each.event,
                each.path,
                _top_of(each.path),
                source=each.source,
                merged=each.merged,
                rest=each.is_rest,
            )
            for each in files
        ]
        intents = {intent["path"]: intent for intent in entry}

        def write(file: NewFile) -> Future[Staged]:
            transfer.make_way(file.path)
            transfer.refuse_links(os.path.dirname(file.path))
            is_new_too = file.like in intents and not os.path.lexists(file.like)
            model = _partial(intents[file.like]) if is_new_too else file.like
            intent = intents[file.path]
            descriptor = _create(_partial(intent), model or file.source)
            opened.callback(os.close, descriptor)
            try:
                digest, size = _fill(descriptor, file)
            except OSError:
                os.ftruncate(descriptor, 0)  # on a full disk, the others need room to be recorded
                raise
            _attributes_for(descriptor, file, model).give_to(descriptor)
            native.release_cache(descriptor)
            return reader.submit(_read_back, Staged(file, intent, entry, digest, size), descriptor)

        with self._intended(entry):
            # One file is synced and read back while the next is written.
            with ExitStack() as opened, ThreadPoolExecutor(1) as reader:
                staged = each_of(each_of(files, write), lambda future: future.result())
            yield staged

    def publish(self, staged: list[Staged]) -> list[str | Exception]:
        """Gives each file its name. That fails with FileExistsError rather than replace a file."""

        def rename(each: Staged) -> Staged:
            if each.file.needs and not os.path.lexists(each.file.needs):
                raise DedupdError(f"its picture {each.file.needs} could not be copied")
            transfer.move(_partial(each.intent), each.file.path, each.intent["id"])
            return each

        def index(renamed: list[Staged]) -> list[str | Exception]:
            durable.sync_folders_of(each.file.path for each in renamed)
            with self._index_writer.together():
                return each_of([each.file for each in renamed], self._index)

        # Once it is `ready`, a hidden file that is gone counts as renamed. So it must be on disk.
        durable.sync_folders_of(each.file.path for each in staged)
        for each in staged:
            each.intent["ready"] = True
        self._note(staged[0].entry)
        return all_at_once(each_of(staged, rename), index)

    def _index(self, file: NewFile) -> str:
        marks = Mark.WAS_WHOLE | file.marks
        if not file.is_rest:
            self._index_writer.add_placed(file.path, file.fingerprint, FileState.LIBRARY, marks)
        return file.path

    def remove(self, files: Sequence[Made], proofs: "Sequence[Proof]") -> None:
        """Call it inside the mover's `exclusive`."""
        for made, proof in zip(files, proofs, strict=True):
            proof.require_valid_for(made.path)
        with self._intended(
            [_intent("removed", m.path, m.top, ready=True, rest=m.is_rest) for m in files]
        ):
            durable.remove_files(made.path for made in files)

    def recover(self) -> None:
        with suppress(FileNotFoundError):
            for id in {name.partition(".")[0] for name in os.listdir(self._folder)}:
                if not is_locked(self._path(id, "lock")):
                    with suppress(OSError, DedupdError):
                        self._conclude(id, is_repeat=True)

    def _path(self, id: str, suffix: str) -> str:
        return os.path.join(self._folder, f"{id}.{suffix}")

    def _note(self, entry: list[Intent]) -> None:
        lines = "".join(json.dumps(intent) + "\n" for intent in entry)
        durable.write_file(self._path(entry[0]["id"], "json"), lines.encode())

    @contextmanager
    def _intended(self, entry: list[Intent]) -> Iterator[None]:
        id, tops = entry[0]["id"], list({intent["top"] for intent in entry})
        durable.make_folders(self._folder, 0o700)
        with claimed(tops, self._state_dir), locked(self._path(id, "lock")):
            try:
                self._note(entry)
                yield
            except (OSError, DedupdError, KeyboardInterrupt):
                with suppress(OSError, DedupdError):
                    self._conclude(id, is_repeat=False)
                raise
            self._conclude(id, is_repeat=False)

    def _conclude(self, id: str, is_repeat: bool) -> None:
        """Goes by what is on disk. An entry of a later format, or for an offline drive, stays."""
        with suppress(FileNotFoundError, ValueError), open(self._path(id, "json"), "rb") as file:
            entry = list(map(json.loads, file))
            if any(intent["format"] != FORMAT for intent in entry):
                return
            folders = {os.path.dirname(each["path"]) for each in entry if not each.get("rest")}
            others = {each["top"] for each in entry if each.get("rest")}
            if not (all(map(self._roots.is_online, folders)) and all(map(os.path.isdir, others))):
                return
            file.close()  # Windows replaces no file that is open
            self._finish(entry, is_repeat)
        durable.remove_files(
            self._path(id, s) for s in ("json" + durable.TEMPORARY, "json", "lock")
        )

    def _finish(self, entry: list[Intent], is_repeat: bool) -> None:
        ready = [intent for intent in entry if intent.get("ready")]
        done = list(filter(_is_done, ready))
        durable.sync_folders_of(intent["path"] for intent in ready)
        for intent in done:
            if intent["event"] == "removed":
                self._index_writer.remove(intent["path"])
        events = [
            event(each["event"], each["path"], **{k: each[k] for k in _LOGGED if k in each})
            for each in done
        ]
        self._log.append_once(events) if is_repeat else self._log.append(events, sync=True)
        if len(done) < len(ready):  # or a hidden file's absence would later read as success
            self._note([intent | {"ready": False} for intent in entry])
        durable.remove_files(map(_partial, entry))
        for folder, top in sorted({(os.path.dirname(i["path"]), i["top"]) for i in entry})[::-1]:
            transfer.prune_folders(folder, top)


def _intent(event: str, path: str, top: str, **more: Any) -> Intent:
    fields = {"format": FORMAT, "id": new_id(), "event": event, "path": path, "top": top}
    return fields | {key: value for key, value in more.items() if value}


def _top_of(path: str) -> str:
    """The nearest folder above it that exists."""
    return nearest_folder(os.path.dirname(path))


def _partial(intent: Intent) -> str:
    return transfer.partial_name(intent["path"], intent["id"])


def _is_done(intent: Intent) -> bool:
    """Also clears the second link, or the empty file, that a crash in a plain rename can leave."""
    path, partial = intent["path"], _partial(intent)
    if os.path.lexists(partial) and os.path.lexists(path):
        if os.path.samefile(partial, path):
            durable.sync_folders_of([path])
            durable.remove_file(partial)
        elif os.path.getsize(partial) and not os.path.getsize(path):
            durable.remove_file(path)
    return os.path.lexists(path) != (intent["event"] == "removed") and not os.path.lexists(partial)


def _create(partial: str, model: str) -> int:
    """Even while it is being written, it is no more open than its model."""
    mode = blob.lstat(model).st_mode & 0o666 | 0o600 if blob.exists(model) else 0o666
    return open_file(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)


def _fill(descriptor: int, file: NewFile) -> tuple[bytes, int]:
    """Gives the digest that the file must read back with, and its size."""
    digest = hashlib.sha256()
    with ExitStack() as stack:
        source = stack.enter_context(blob.opened(file.source))[0] if file.source else None
        for chunk in iter(lambda: source.read(_CHUNK_BYTES), b"") if source else [file.data]:
            if not file.fingerprint:
                digest.update(chunk)
            durable.write_all(descriptor, chunk)
    expected = file.fingerprint.digest if file.fingerprint else digest.digest()
    return expected, system.fstat(descriptor).st_size


def _attributes_for(descriptor: int, file: NewFile, model: str) -> Attributes:
    """A copy keeps its source's date and tags. With no model, it belongs to its folder's owner."""
    made, folder = system.fstat(descriptor), system.lstat(os.path.dirname(file.path))
    date = blob.lstat(file.source).st_mtime_ns if file.source else made.st_mtime_ns
    is_file = file.source and not blob.is_member(file.source)
    copied = (
        Attributes.of(blob.file_shown_at(file.source)).ordinary
        if is_file
        else blob.member_attributes(file.source)
    )
    tags = (*copied, *file.tags)
    own = Attributes(folder.st_uid, folder.st_gid, made.st_mode & 0o777, date, tags)
    if not os.path.lexists(model):
        return own
    like = Attributes.of(model)
    # Where an inherited ACL gives both the same mode, a change of mode would only remove that.
    is_plain_companion = file.is_companion and like.mode != own.mode
    mode = like.mode & 0o666 | 0o600 if is_plain_companion else like.mode
    acl = tuple(each for each in like.extended if each[0] == ACL)
    return replace(own, uid=like.uid, gid=like.gid, mode=mode, extended=(*tags, *acl))


def _read_back(staged: Staged, descriptor: int) -> Staged:
    native.sync(descriptor)
    native.release_cache(descriptor)
    if digest_of(_partial(staged.intent))[0] != staged.digest:
        source = staged.file.source
        if os.path.isfile(source) and digest_of(source)[0] != staged.digest:
            raise ChangedError(source)
        problem = f"the copy for {staged.file.path} did not read back the same"
        raise DedupdError(f"{problem}; check the disk")
    return staged
