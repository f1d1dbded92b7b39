"""The gate's checks before a file is added to a user's folder, or taken away again by `undo`."""

import hashlib
import os
import time
from collections import defaultdict
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from dedupd.daemon.engine import merged_facts, proving
from dedupd.daemon.engine.facts import Facts
from dedupd.daemon.engine.folder_notes import listed_for
from dedupd.daemon.engine.plan import Add, Plan, QuarantineStep, Remove
from dedupd.daemon.gate.quarantining import CheckedMove, Quarantining
from dedupd.daemon.policy.objections import RefusedError, Why, because
from dedupd.daemon.quarantine.additions import Additions, NewFile, Staged
from dedupd.daemon.quarantine.batches import Batch, Made, archive_stamp
from dedupd.daemon.quarantine.mover import Move, Mover, Return
from dedupd.daemon.quarantine.record import QuarantineRecord
from dedupd.daemon.quarantine.roles import OldSidecar
from dedupd.daemon.quarantine.snapshot import Snapshot, SourceReader
from dedupd.daemon.roots.companions import is_named_for
from dedupd.daemon.sources.contents import contents_of
from dedupd.daemon.system.errors import all_at_once, each_of, only
from dedupd.daemon.system.paths import relative, slashed
from dedupd.daemon.system.tags import tags_of
from dedupd.index import blob, system
from dedupd.index.comparison import Comparison, Kind
from dedupd.index.errors import ChangedError, DedupdError
from dedupd.index.formats import Format
from dedupd.index.jobs import Task
from dedupd.index.records import Fingerprint, Trait

if TYPE_CHECKING:
    from dedupd.daemon.quarantine.proof import Proof


@dataclass(frozen=True, slots=True)
class CheckedAdd:
    """A step, with what was read of the files that it is made from or replaces."""

    step: Add
    read: Snapshot
    replaced: "CheckedMove | Proof | None"  # a poorer picture, or the proof for an old sidecar


class Adding:
    """Carries out the Add steps of one plan."""

    def __init__(
        self,
        facts: Facts,
        mover: Mover,
        additions: Additions,
        holding: Quarantining,
        plan: Plan,
        batch: Batch,
    ) -> None:
        self._facts, self._mover, self._additions = facts, mover, additions
        self._holding, self._batch, self._reader = holding, batch, SourceReader()
        replacing = (step for step in plan.steps if isinstance(step, Add))
        self._replaced = {
            step.path: step.replaces.decision.file.path
            for step in replacing
            if isinstance(step.replaces, QuarantineStep)
        }

    def check(self, step: Add) -> Task[CheckedAdd]:
        old = step.replaces
        if not (step.is_rest or self._facts.roots.is_online(step.path)):
            raise DedupdError(f"{step.path} is not in an indexed folder that is online")
        replaced: CheckedMove | Proof | None = None
        if isinstance(old, QuarantineStep):
            replaced = yield from self._holding.check(old, True)
        elif old is not None:
            new = step.data or b""
            replaced = yield from proving.of_replaced_sidecar(step.path, step.companion_of, new)
            if not replaced:
                raise ChangedError(step.path)
            replaced.seen.require(step.path, hashlib.sha256(old).digest())
        return CheckedAdd(step, (yield from self._reader.read(step.made_from, step.size)), replaced)

    def commit(self, checked: list[CheckedAdd]) -> list[str | Exception]:
        """A step that replaces a file comes alone. Copying takes no lock, since it may be long."""
        new_files = [self._new_file(each.step) for each in checked]
        with self._additions.staged(new_files) as staged, self._mover.exclusive():
            if checked[0].step.replaces is not None:
                return [self._replace(checked[0], only(staged))]
            staged = _without_orphans([each.step for each in checked], staged)
            pairs = zip(checked, staged, strict=True)
            self._batch.note([_made(c, s, "") for c, s in pairs if not isinstance(s, Exception)])
            return self._publish(staged)

    def _publish(self, staged: list[Staged | Exception]) -> list[str | Exception]:
        """Merged facts are remembered first, so that no crash leaves them unguarded."""
        store = self._facts.catalog.store
        sidecars = [new for new in staged if isinstance(new, Staged) and new.file.merged]
        with store.writing() if sidecars else nullcontext():
            for new in sidecars:
                merged_facts.remember(store, new.file.path, new.file.merged or {})
        results = all_at_once(staged, self._additions.publish)
        for new in (each for each in sidecars if each.file.path not in results):
            merged_facts.forget(store, new.file.path, new.digest)
        return results

    def _new_file(self, step: Add) -> NewFile:
        picture, data = step.companion_of or step.path, step.data or b""
        replaced = self._replaced.get(picture, "")
        # A sidecar that we write must be no more open than its picture.
        like = replaced if os.path.lexists(replaced) else "" if step.source else step.companion_of
        return NewFile(
            path=step.path,
            event=step.event,
            source=step.source,
            data=data,
            like=like,
            tags=tuple(tags_of(like))
            if isinstance(step.replaces, QuarantineStep) and like
            else step.tags,
            is_companion=bool(step.companion_of),
            fingerprint=step.fingerprint,
            marks=step.marks,
            is_rest=step.is_rest,
            needs=step.companion_of if step.family and not step.source else "",
            merged=merged_facts.as_fields(picture, step.merged, data) if step.merged else None,
        )

    def _replace(self, checked: CheckedAdd, staged: Staged) -> str:
        """The old file goes to the quarantine just before, and comes back if nothing follows."""
        assert checked.replaced
        if isinstance(checked.replaced, CheckedMove):
            held = only(self._holding.hold([checked.replaced]))
        else:
            held = self._hold_sidecar(checked.step, checked.replaced)
        try:
            self._batch.note([_made(checked, staged, held.id)])
            path = only(self._publish([staged]))
        except (OSError, DedupdError):
            if not os.path.lexists(checked.step.path):
                self._mover.restore([Return(held, "nothing has taken its place")], "daemon")
            raise
        if held.awaited:
            self._mover.relink(held.with_successor_in_place())
        return path

    def _hold_sidecar(self, step: Add, proof: "Proof") -> QuarantineRecord:
        path = step.path
        sidecar = self._facts.companion(path)
        if sidecar.is_kept or sidecar.is_link or sidecar.is_excluded:
            raise RefusedError(because(Why.COMPANION_KEPT, os.path.basename(path)))
        part = proof.seen.part(path, step.companion_of, path, "")
        bare = Fingerprint(part.digest, part.size, Format.UNKNOWN, Trait.EXACT_ONLY)
        why = Comparison(Kind.COPY, next(step.files()).reason)
        held = self._holding.record([part], OldSidecar(path), bare, why)
        return only(self._holding.move([Move(held, proof)]))


def _without_orphans(
    steps: list[Add], staged: list[Staged | Exception]
) -> list[Staged | Exception]:
    """If a picture could not be copied, the sidecars that were to lie beside it fail too."""
    pairs = list(zip(steps, staged, strict=True))
    failures = {step.path: each for step, each in pairs if isinstance(each, Exception)}
    return [failures.get(step.companion_of, each) for step, each in pairs]


def _made(checked: CheckedAdd, staged: Staged, replaced: str) -> Made:
    step = checked.step
    sources = {path: checked.read.digests[path] for path in step.made_from}
    sources |= {step.source: staged.digest} if step.source else {}
    members, names = defaultdict(list), defaultdict(list)
    for path in filter(blob.is_member, sources):
        members[archive := blob.archive_of(path)].append(sources[path])
        names[archive].append(slashed(relative(path, archive)))
    return Made(
        path=step.path,
        digest=staged.digest,
        size=staged.size,
        sources={path: digest for path, digest in sources.items() if not blob.is_member(path)},
        top=staged.intent["top"],
        alone=step.replaces is None and not step.companion_of,
        family=step.family,
        replaced=replaced,
        archives={path: archive_stamp(path) for path in members},
        members=dict(members),
        names=dict(names),
        is_rest=step.is_rest,
        time_ns=time.time_ns(),
    )


class Removing:
    """Carries out Remove steps, which delete a file only while it is proven to be a spare."""

    def __init__(self, facts: Facts, mover: Mover, additions: Additions) -> None:
        self._facts, self._mover, self._additions = facts, mover, additions
        self._reader, self._contents_of = SourceReader(), cache(contents_of)

    def check(self, step: Remove) -> Task[tuple[Remove, "list[Proof]"]]:
        together, proofs = {made.path for made in step.made}, []
        for made in step.made:
            # A change of its rights moves the file's ctime on, past what was said of it since.
            came = min(system.lstat(made.path).st_ctime_ns, made.time_ns or time.time_ns())
            old = self._facts.held_table.get(made.replaced) if made.replaced else None
            if gained := [
                path for path in self._gained_by(made, old, came) if path not in together
            ]:
                raise RefusedError(because(Why.COMPANION_KEPT, os.path.basename(gained[0])))
            if self._is_described_since(made.path, came):
                raise RefusedError(because(Why.EDITED))
            proof = yield from proving.of_added_file(made, old, self._reader, self._contents_of)
            proofs.append(proof)
        return step, proofs

    def _gained_by(self, made: Made, old: QuarantineRecord | None, came: int) -> list[str]:
        """The companions that it has got since, and that no earlier file would take over."""
        if made.is_rest or (old and old.lead.path == made.path):
            return []
        beside = self._facts.families.of(made.path).companions
        if made.alone or not beside:
            return list(beside)
        return [
            p for p in beside if is_named_for(p, made.path) and system.lstat(p).st_mtime_ns > came
        ]

    def _is_described_since(self, path: str, came: int) -> bool:
        said = (e for e in listed_for(path, self._facts.families.folder_files(path)) if e.label)
        return any(system.lstat(each.source).st_ctime_ns >= came for each in said)

    def commit(self, checked: list[tuple[Remove, "list[Proof]"]]) -> list[str | Exception]:
        with self._mover.exclusive():
            return each_of(checked, lambda each: self._remove(each[0], each[1]))

    def _remove(self, step: Remove, proofs: "list[Proof]") -> str:
        if any(self._facts.companion(made.path).is_kept for made in step.made):
            raise RefusedError(because(Why.KEPT))
        self._additions.remove(step.made, proofs)
        for made in (m for m in step.made if step.ends_a_merge and m.path.lower().endswith(".xmp")):
            merged_facts.forget(self._facts.catalog.store, made.path, made.digest)
        return ""
