"""Make a new file in a user's folder, whole or not at all, and take such a file away again."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from dedupd.daemon.event_log import EventLog, event
from dedupd.daemon.quarantine import transfer
from dedupd.daemon.quarantine.attributes import Attributes
from dedupd.daemon.quarantine.batches import Made
from dedupd.daemon.quarantine.index_writer import IndexWriter
from dedupd.daemon.quarantine.record import new_id
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.system import durable
from dedupd.daemon.system.claims import claimed
from dedupd.daemon.system.locks import is_locked, locked
from dedupd.daemon.system.paths import below
from dedupd.index.errors import DedupdError
from dedupd.index.imaging.files import digest_of, opened
from dedupd.index.records import FileState, Fingerprint, Mark

FORMAT = 1
free_names = transfer.free_names
Intent = dict[str, Any]  # the fields of the event that is to be logged, and `top`


@dataclass(frozen=True, slots=True)
class Staged:
    """A new file under a hidden name, written and read back."""

    intent: Intent
    digest: bytes
    size: int

    def as_made(self, sources: dict[str, bytes], alone: bool, family: str, replaced: str) -> Made:
        path, top = self.intent["path"], self.intent["top"]
        return Made(path, self.digest, self.size, sources, top, alone, family, replaced)


class Additions:
    """Each action has an intent that its process keeps locked, so a dead one's can be told."""

    def __init__(
        self, state_dir: str, index_writer: IndexWriter, roots: Roots, log: EventLog
    ) -> None:
        self._state_dir, self._folder = state_dir, os.path.join(state_dir, "adding")
        self._index_writer, self._roots, self._log = index_writer, roots, log

    @contextmanager
    def staged(
        self, name: str, path: str, source: str, data: bytes | None, like: str
    ) -> Iterator[Staged]:
        """From `source`, or from `data` and then no more readable than the file that it is `like`.

        `name` is the event's. Copying takes no lock, so a long one holds nothing up.
        """
        top = next(
            each for each in (*below(os.path.dirname(path), "/"), "/") if os.path.isdir(each)
        )
        fields = {"event": name, "path": path, "top": top} | ({"source": source} if source else {})
        with self._intent(fields) as intent:
            transfer.make_way(path)
            transfer.refuse_links(os.path.dirname(path))
            partial = transfer.partial_name(path, intent["id"])
            digest = _write(partial, source, data, like)
            found, stamp = digest_of(partial)
            if found != digest:
                raise DedupdError(f"the copy for {path} did not read back the same; check the disk")
            yield Staged(intent, digest, stamp.size)

    def publish(self, staged: Staged, fingerprint: Fingerprint | None, marks: Mark) -> None:
        """Raises FileExistsError rather than replace a file."""
        intent, path = staged.intent, staged.intent["path"]
        self._note(intent | {"ready": True})
        transfer.move(transfer.partial_name(path, intent["id"]), path, intent["id"])
        self._index_writer.add_placed(path, fingerprint, FileState.LIBRARY, Mark.WAS_WHOLE | marks)

    def remove(self, made: Made) -> None:
        """The caller has checked it, inside the mover's `exclusive`."""
        with self._intent({"event": "removed", "path": made.path, "top": made.top, "ready": True}):
            durable.remove_file(made.path)

    def recover(self) -> None:
        with suppress(FileNotFoundError):
            for id in {name.partition(".")[0] for name in os.listdir(self._folder)}:
                if not is_locked(self._path(id, "lock")):
                    with suppress(OSError, DedupdError):
                        self._conclude(id, recovering=True)

    def _path(self, id: str, suffix: str) -> str:
        return os.path.join(self._folder, f"{id}.{suffix}")

    def _note(self, intent: Intent) -> None:
        durable.write_file(self._path(intent["id"], "json"), json.dumps(intent).encode())

    @contextmanager
    def _intent(self, fields: Intent) -> Iterator[Intent]:
        intent: Intent = fields | {"format": FORMAT, "id": new_id()}
        durable.make_folders(self._folder, 0o700)
        with claimed([intent["top"]], self._state_dir), locked(self._path(intent["id"], "lock")):
            try:
                self._note(intent)
                yield intent
            except (OSError, DedupdError, KeyboardInterrupt):
                with suppress(OSError, DedupdError):
                    self._conclude(intent["id"], recovering=True)
                raise
            self._conclude(intent["id"], recovering=False)

    def _conclude(self, id: str, recovering: bool) -> None:
        """By what is on disk. One of a later format, or on an unplugged drive, is left alone."""
        with suppress(FileNotFoundError, ValueError), open(self._path(id, "json"), "rb") as file:
            intent = json.load(file)
            if intent["format"] != FORMAT or not self._roots.is_online(intent["path"]):
                return
            self._finish(intent, recovering)
        for suffix in ("json" + durable.TEMPORARY, "json", "lock"):
            durable.remove_file(self._path(id, suffix))

    def _finish(self, intent: Intent, recovering: bool) -> None:
        path, is_removal = intent["path"], intent["event"] == "removed"
        partial = transfer.partial_name(path, intent["id"])
        if intent.get("ready") and os.path.lexists(partial) and os.path.lexists(path):
            _drop_claim(partial, path)
        is_done = intent.get("ready") and os.path.lexists(path) != is_removal
        if is_done and not os.path.lexists(partial):
            if is_removal:
                self._index_writer.remove(path)
            fields = {key: intent[key] for key in ("id", "source") if key in intent}
            done = [event(intent["event"], path, **fields)]
            self._log.append_once(done) if recovering else self._log.append(done, sync=True)
        elif intent.get("ready"):
            self._note(intent | {"ready": False})  # or the partial's absence would read as success
        durable.remove_file(partial)
        transfer.prune_folders(os.path.dirname(path), intent["top"])


def _drop_claim(partial: str, path: str) -> None:
    """With no exclusive rename, a cut leaves a second link, or an empty claim on the name."""
    if os.path.samefile(partial, path):
        durable.remove_file(partial)
    elif os.path.getsize(partial) and not os.path.getsize(path):
        durable.remove_file(path)


def _write(partial: str, source: str, data: bytes | None, like: str) -> bytes:
    """Gives the digest of what was written. A copy keeps its source's date and tags."""
    model = source or (like if os.path.lexists(like) else "")
    mode = os.lstat(model).st_mode & 0o666 | 0o600 if model else 0o666
    digest, owner = hashlib.sha256(), os.lstat(os.path.dirname(partial))
    with ExitStack() as stack:
        descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_NOFOLLOW, mode)
        stack.callback(os.close, descriptor)
        file = stack.enter_context(opened(source))[0] if source else None
        for chunk in iter(lambda: file.read(1 << 20), b"") if file else [data or b""]:
            digest.update(chunk)
            durable.write_all(descriptor, chunk)
        kept = Attributes.of(source or partial).as_set_by(owner.st_uid, owner.st_gid)
        replace(kept, mode=os.fstat(descriptor).st_mode & 0o777).give_to(descriptor)
        durable.sync(descriptor)
        if hasattr(os, "posix_fadvise"):  # so that it is read back from the disk, not the cache
            os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
    return digest.digest()
