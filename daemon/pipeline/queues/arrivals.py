"""The files that wait for a decision: arrivals, and files changed in place."""

import os
from dataclasses import dataclass, replace
from functools import partial

from dedupd.daemon.engine import proving
from dedupd.daemon.engine.albums import may_become_an_album, with_albums
from dedupd.daemon.engine.decision import Decision
from dedupd.daemon.engine.lookup import Lookup
from dedupd.daemon.engine.plan import Plan, QuarantineStep
from dedupd.daemon.event_log import EventLog
from dedupd.daemon.gate.gate import Gate
from dedupd.daemon.pipeline.intake.intake import Intake
from dedupd.daemon.pipeline.queues.collisions import CollisionQueue
from dedupd.daemon.pipeline.queues.postponed import Postponed
from dedupd.daemon.pipeline.queues.task_queue import Backoff, TaskQueue
from dedupd.daemon.pipeline.scan.scanner import Scanner
from dedupd.daemon.policy.files import Occasion, Rules
from dedupd.daemon.policy.objections import Objection, RefusedError, Why, because, edited_by
from dedupd.daemon.system import text
from dedupd.daemon.system.clock import Clock
from dedupd.daemon.system.errors import InUseError, is_in_use, is_transient
from dedupd.daemon.workers.pool import Pool
from dedupd.index.errors import ChangedError
from dedupd.index.formats import Format
from dedupd.index.jobs import Task
from dedupd.index.records import Entry, FileState

_MOST_TRIES = 5
_GATHER_SECONDS = 0.4  # for files that arrive together to be decided together
_MOST_SECONDS_FOR_A_FOLDER = 60.0  # to become quiet
_PAUSE_SECONDS = 600.0  # without a new file, after which a copy of many folders counts as over
_JOIN_SECONDS = 60.0  # until a decided arrival joins the library, if it is never quiet


@dataclass(slots=True)
class _Arrival:
    added: float
    live: bool  # an event brought it, so someone may be watching
    decided: float | None = None  # when its last decision began
    said: Objection | None = None
    tries: int = 0
    again: bool = False  # decide once more when all is quiet


class ArrivalQueue(TaskQueue):
    """Decides arrivals, the best first, and lets those that stay join the library."""

    def __init__(
        self,
        gate: Gate,
        log: EventLog,
        pool: Pool,
        intake: Intake,
        scanner: Scanner,
        collisions: CollisionQueue,
        dry_run: bool,
        stays: bool,
        backoff: Backoff,
        clock: Clock,
    ) -> None:
        super().__init__(pool, 2 * pool.size, backoff)
        self._gate, self._log = gate, log
        self._catalog, self._roots = gate.context.catalog, gate.context.roots
        self._intake, self._scanner, self._collisions = intake, scanner, collisions
        self._dry_run, self._stays, self._clock = dry_run, stays, clock
        self._arrivals: dict[str, _Arrival] = {}
        self._queue: dict[str, None] = {}
        self._would_move: set[str] = set()
        self._postponed = Postponed(self._catalog)
        self._rules = Rules(Occasion.ARRIVAL)  # for the files that were gathered together
        self._albums: dict[str, str] = {}
        self._new_folders: set[str] = set()  # those that have got files since the last long pause
        self._pause_ends = 0.0

    def __len__(self) -> int:
        return len(self._arrivals) or len(self._running)

    def add(self, entry: Entry, live: bool) -> None:
        if self._stays:
            if self._clock.date() > self._pause_ends:
                self._new_folders.clear()
            self._new_folders.add(os.path.dirname(entry.path))
            self._pause_ends = self._clock.date() + _PAUSE_SECONDS
        self._enqueue(entry, live)

    def _enqueue(self, entry: Entry, live: bool) -> None:
        self._would_move.discard(entry.path)
        self._arrivals[entry.path] = _Arrival(self._clock.now(), live)
        self._queue[entry.path] = None

    def add_waiting(self, root: str) -> None:
        """What an earlier run left undecided."""
        for entry in self._catalog.waiting():
            found = self._roots.of(entry.path)
            if found and found.path == root and entry.path not in self._arrivals:
                self.add(entry, live=False)

    def advance(self) -> None:
        for entry in () if self._dry_run else self._postponed.take_due(self._clock.date()):
            self._enqueue(entry, live=False)
        super().advance()
        if not (self._queue or self._ready or self._running) and self._backoff.may_try():
            self._join_library()

    def _gather(self) -> None:
        now, walking = self._clock.now(), self._scanner.is_walking(first_scans_too=False)
        drained = not self._intake.is_reading()
        # An album is told from stray copies only by all of its files.
        busy = self._intake.busy_folders(restless_too=self._stays)

        def is_ready(path: str) -> bool:
            arrival = self._arrivals[path]
            is_patient = now - arrival.added < _MOST_SECONDS_FOR_A_FOLDER
            if path in self._running or (is_patient and os.path.dirname(path) in busy):
                return False
            if arrival.live:
                return drained or now - arrival.added > _GATHER_SECONDS
            return drained and not walking

        if (walking or not drained) and len(self._queue) > 1000:
            return  # a bulk import: reading it all comes first
        ranked = []
        for path in list(filter(is_ready, self._queue)):
            del self._queue[path]
            entry = self._catalog.entry(path)
            if entry and (fingerprint := self._catalog.picture(entry.picture)):
                ranked.append((fingerprint.rank, entry.seen, path))
            else:
                del self._arrivals[path]
        self._ready = [path for *_, path in sorted(ranked, reverse=True)]
        if ranked:
            self._rules = self._rules_for({os.path.dirname(path) for path in self._ready})

    def _rules_for(self, folders: set[str]) -> Rules:
        """Albums are told before anything moves, and stay albums while arrivals are waiting."""
        context = self._gate.context
        context.roots.refresh_library()
        rules = with_albums(context, context.rules(Occasion.ARRIVAL))
        self._albums = {
            each: name for each in folders if (name := rules.albums(each))
        } | self._albums
        return replace(
            rules, albums=lambda folder: self._albums.get(folder) or rules.albums(folder)
        )

    def _begin(self, path: str) -> None:
        arrival, entry = self._arrivals.get(path), self._catalog.entry(path)
        if not arrival or path in self._queue:
            return
        if not entry or entry.state is FileState.LIBRARY or not self._roots.is_online(path):
            del self._arrivals[path]
            return
        if self._collisions and self._is_video(entry):  # it or its keeper may lack a digest yet
            self._queue[path] = None
            return
        # A scan that is under way may yet find it a keeper.
        arrival.again = self._scanner.is_walking() or bool(self._intake.first_in_hand.total())
        arrival.decided = self._clock.now()
        arrival.tries += 1
        task = self._decide(entry, arrival, self._rules)
        self._start(path, task, partial(self._decided, path, arrival))

    def _is_video(self, entry: Entry) -> bool:
        fingerprint = self._catalog.picture(entry.picture)
        return fingerprint is not None and fingerprint.format is Format.VIDEO

    def _decide(self, entry: Entry, arrival: _Arrival, rules: Rules) -> Task[None]:
        def on_stale(path: str) -> None:
            arrival.again = True
            self._scanner.look_at(path, distrust=True)

        def on_match(path: str) -> None:
            # It was decided before this file was known, and this may be the better of the two.
            earlier = self._arrivals.get(path)
            if earlier and earlier.decided and earlier.decided < arrival.added:
                earlier.again, earlier.tries = True, 0

        # A second name for an indexed file, as from `cp -al`, cannot move: verify it against none.
        links = {
            e.path for e in self._catalog.with_inode(entry.stamp.inode) if e.stamp == entry.stamp
        }

        def is_passed_over(path: str) -> bool:
            return path in self._would_move or (len(links) > 1 and path not in links)

        rules = replace(rules, now=self._clock.date())
        lookup = Lookup(self._gate.context, rules, True, is_passed_over, on_stale, on_match)
        if not (decision := (yield from lookup.for_entry(entry))):
            return
        for companion in decision.file.companions:
            self._scanner.look_at(companion.path)
            arrival.again |= companion.path in self._intake
        if any(companion.path in self._intake for companion in decision.file.companions):
            return
        plan = Plan((QuarantineStep(decision),), "daemon", rules)
        if not decision.objection and self._is_too_early(decision, rules):
            decision = decision.refused(because(Why.STILL_ARRIVING, decision.keeper.place.folder))
            if not self._dry_run:
                self._postponed.add(entry, self._pause_ends)
        if decision.objection:
            self._say_kept(arrival, decision)
            if decision.objection.why is Why.FRESH_DUPLICATE and not self._dry_run:
                self._postponed.add(entry, edited_by(decision.file))
        elif self._dry_run:
            yield from proving.of_decision(decision)
            self._pretend(decision, plan)
        else:
            try:
                yield from self._gate.run(plan)
            except RefusedError as error:
                self._say_kept(arrival, decision.refused(error.objection))
            except (OSError, InUseError) as error:
                if is_transient(error):
                    raise
                if is_in_use(error) and not self._postponed.add_in_use(entry, self._clock.date()):
                    return
                failure = because(Why.MOVE_FAILED, text.cause(error))
                self._say_kept(arrival, decision.refused(failure))

    def _is_too_early(self, decision: Decision, rules: Rules) -> bool:
        """While a tree is copied in, an album looks like strays until its originals have come."""
        folders = {decision.file.place.folder, decision.keeper.place.folder}
        are_new = self._clock.date() <= self._pause_ends and folders <= self._new_folders
        return are_new and may_become_an_album(self._catalog, decision, rules)

    def _pretend(self, decision: Decision, plan: Plan) -> None:
        if decision.keeper.path in self._would_move:
            raise ChangedError(decision.keeper.path)
        for file in plan.files():
            self._would_move.add(file.path)
            self._log.listener(file.as_event())
        self._arrivals[decision.file.path].again = False

    def _say_kept(self, arrival: _Arrival, decision: Decision) -> None:
        """A clip's fate is its still's, and the better of two arrivals is simply the keeper."""
        is_keeper = decision.objections[0].why is Why.IS_THE_KEEPER
        if is_keeper and decision.keeper.state is FileState.ARRIVAL:
            return
        if decision.objection == arrival.said or decision.file.belongs_to:
            return
        kept, log = decision.as_event("kept"), self._log
        if self._dry_run:
            log.listener(kept)
        else:
            log.append([kept])
        arrival.said = decision.objection

    def _decided(self, path: str, arrival: _Arrival, error: Exception | None) -> None:
        if error and is_transient(error):
            if path in self._arrivals:
                self._queue[path] = None
        elif error:
            arrival.again = True
            culprit = error.path if isinstance(error, ChangedError) else path
            self._scanner.look_at(culprit, distrust=culprit not in self._would_move)

    def _join_library(self) -> None:
        """Arrivals stay arrivals until all is quiet, in case a better copy is on its way."""
        if not self._arrivals or self._scanner.is_walking() or self._intake.first_in_hand.total():
            return
        quiet, long_ago = self._intake.is_quiet(), self._clock.now() - _JOIN_SECONDS
        ripe = [p for p, a in self._arrivals.items() if quiet or (a.decided or 0) < long_ago]
        unsure = (path for path in ripe if self._arrivals[path].again)
        if again := [path for path in unsure if self._arrivals[path].tries < _MOST_TRIES]:
            self._queue = dict.fromkeys(again)
            return
        for start in range(0, 0 if self._dry_run else len(ripe), 1000):
            with self._catalog.store.writing():
                for path in ripe[start : start + 1000]:
                    if (entry := self._catalog.entry(path)) and path not in self._intake:
                        self._catalog.put(replace(entry, state=FileState.LIBRARY))
        for path in ripe:
            del self._arrivals[path]
        if not self._arrivals:
            self._rules, self._albums = Rules(Occasion.ARRIVAL), {}
