"""The daemon's life, from its lock to its signals."""

import os
import signal
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial

from dedupd.daemon.event_log import Event
from dedupd.daemon.notifications.notifier import Notifier, require_apprise
from dedupd.daemon.pipeline.loop import TICK_SECONDS, Loop
from dedupd.daemon.pipeline.queues.embedding import EmbeddingProcess, embed_all
from dedupd.daemon.pipeline.queues.scrubbing import ScrubProcess
from dedupd.daemon.roots.registry import read_roots_file
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder, pool_for, prepare_state_dir, require_home_for
from dedupd.daemon.state.forgetting import share_marks_with
from dedupd.daemon.state.status import Activity, Publisher, sole_daemon
from dedupd.daemon.state.trial import discard_trial, trial_settings
from dedupd.daemon.system import text
from dedupd.daemon.system.claims import claimed
from dedupd.daemon.system.clock import SYSTEM_CLOCK
from dedupd.daemon.system.errors import QuarantineOfflineError
from dedupd.daemon.system.native import native
from dedupd.daemon.system.paths import is_within, is_within_any, resolved
from dedupd.daemon.system.systemd import Systemd
from dedupd.daemon.web import tls
from dedupd.daemon.web.listener import ServerProcess
from dedupd.daemon.workers.pool import Pool
from dedupd.index import system
from dedupd.index.errors import DedupdError


@dataclass(frozen=True, slots=True)
class Run:
    """What the command line asked for, and how to tell its user."""

    dirs: list[str]
    once: bool
    dry_run: bool
    json: bool
    load_settings: Callable[[], Settings]
    show: Callable[[Event], None]
    say: Callable[[str], None]
    progress: Callable[[str], Callable[[int, int], None]]


def _roots_of(dirs: list[str], settings: Settings) -> list[str]:
    if "" in dirs:
        raise DedupdError("a folder's name is empty")
    named = [resolved(folder) for folder in dirs]
    in_order = sorted(read_roots_file(settings.state_dir), key=lambda root: root.order)
    remembered = (root.path for root in in_order if root.watched)
    return named or settings.watch or list(remembered)


def check_before_running(dirs: list[str], settings: Settings) -> None:
    """Refuse what is surely a mistake, before anything is written."""
    require_apprise(settings)
    roots = _roots_of(dirs, settings)
    if not roots:
        raise DedupdError("there is nothing to watch; name a folder, as in `dedupd run ~/Pictures`")
    known = {root.path for root in read_roots_file(settings.state_dir)}
    for root in roots:
        if root not in known and not os.path.isdir(root):
            problem = "is not a folder" if os.path.exists(root) else "does not exist"
            raise DedupdError(f"{root} {problem}; check the name, or mount the drive")
        for key in ("state_dir", "quarantine_dir"):
            if (folder := getattr(settings, key)) and is_within(root, folder):
                raise DedupdError(f"{root} is inside {key}; give {key} a folder of its own")
    if (inbox := settings.http.inbox) and not is_within_any(inbox, roots):
        raise DedupdError(f"http.inbox {inbox} is not in a watched folder; choose one that is")
    if settings.http.listen:
        tls.check(settings.http)


class Daemon:
    """Runs the loop and the child processes, and builds them anew on a reload."""

    def __init__(self, args: Run, settings: Settings) -> None:
        self._args, self._settings, self._publisher = args, settings, Publisher(settings.state_dir)
        self._systemd, self._progress = Systemd(), args.progress("indexing")
        self._stopping = self._reloading = self._announced = False
        self._pool: Pool | None = None
        self._embedding: EmbeddingProcess | None = None
        self._scrub: ScrubProcess | None = None
        self._server: ServerProcess | None = None
        self._notifier: Notifier | None = None
        self._moved, self._faults = 0, set[str]()

    def run(self) -> None:
        check_before_running(self._args.dirs, self._settings)
        prepare_state_dir(self._settings.state_dir)
        with sole_daemon(self._settings.state_dir, "stop it first"):
            discard_trial(self._settings.state_dir)
            for number in (*native.stop_signals, *native.reload_signals):
                signal.signal(number, self._on_signal)
            native.hold_back_reloads(False)
            try:
                while self._serve():
                    pass
            finally:
                self._systemd.send("STOPPING=1")

    def _on_signal(self, number: int, _: object) -> None:
        if number in native.reload_signals:
            self._reloading = True
        else:
            self._stopping = True
        if self._pool:
            self._pool.wake()

    def _serve(self) -> bool:
        """Until told to stop, or to reload; then whether to go on."""
        args, in_force = self._args, self._settings
        with ExitStack() as stack:
            state = self._open_state(stack)
            settings = state.settings
            pool = self._pool = stack.enter_context(pool_for(settings))
            self._start_others(state, stack)
            stack.enter_context(self._publisher.running())
            stack.enter_context(self._systemd.alive_during_moves(state.mover.seconds_busy))
            self._systemd.send("READY=1")
            wait = min(TICK_SECONDS, self._systemd.ping_seconds)
            Loop(state, pool, args.once, args.dry_run).run(partial(self._goes_on, state), wait)
            if args.once and settings.semantic.enabled and not self._stopping:
                pool.retire(idle_seconds=0)
                self._progress = args.progress("embedding")
                embed_all(state.catalog, state.log, settings, self._embeds_on)
            if args.once and not args.json and not self._stopping:
                files = text.count(state.catalog.file_count(), "file")
                args.say(f"The index has {files}. {self._what_moved()}")
        return not self._stopping and self._settings is not in_force

    def _what_moved(self) -> str:
        files = text.count(self._moved, "file") if self._moved else "no files"
        if self._args.dry_run:
            return f"Without --dry-run, this would move {files} to the quarantine."
        if not self._moved:
            return "Nothing was moved to the quarantine."
        return f"Moved {files} to the quarantine. `dedupd restore` puts any of them back."

    def _open_state(self, stack: ExitStack) -> StateFolder:
        settings, dry_run = self._settings, self._args.dry_run
        roots = _roots_of(self._args.dirs, settings)
        new = set(roots) - {
            root.path for root in read_roots_file(settings.state_dir) if root.watched
        }
        if not dry_run:
            stack.enter_context(claimed(roots, settings.state_dir))
        elif new:
            settings = stack.enter_context(trial_settings(settings))
            self._note(f"this is a dry run, so {', '.join(sorted(new))} will not stay in the index")
        state = stack.enter_context(StateFolder(settings, create=True))
        share_marks_with(state, roots)
        state.roots.activate(roots)
        state.require_named_folders(settings)
        for root in [] if dry_run else state.roots.active:
            with suppress(QuarantineOfflineError):
                state.quarantine_for(root.path)
        state.log.listener = self._show
        open(state.log.path, "a", opener=system.open_shared).close()
        return state

    def _start_others(self, state: StateFolder, stack: ExitStack) -> None:
        settings, stays = state.settings, not self._args.once
        self._embedding = self._scrub = self._server = self._notifier = None
        if not self._args.dry_run:
            warn = partial(state.log.warn, state.state_dir)
            self._notifier = Notifier(settings, stays, SYSTEM_CLOCK, warn)
            stack.callback(self._notifier.close)
        if settings.semantic.enabled and stays:
            self._embedding = EmbeddingProcess(state.catalog, settings, SYSTEM_CLOCK)
            stack.callback(self._embedding.child.stop)
        if settings.scrub_days and stays and not self._args.dry_run:
            self._scrub = ScrubProcess(settings, settings.scrub_days, SYSTEM_CLOCK)
            stack.callback(self._scrub.child.stop)
        if settings.http.listen and stays:
            self._server = ServerProcess(settings, SYSTEM_CLOCK)
            stack.callback(self._server.stop)
            token, certificate = state.path("token"), settings.http.certificate
            address = f"{'https' if certificate else 'http'}://{settings.http.listen}"
            self._note(f"serving on {address}; its token is in {token}")
            if certificate:
                self._note(f"its certificate's SHA-256 fingerprint: {tls.fingerprint(certificate)}")

    def _embeds_on(self, done: int, total: int) -> bool:
        self._progress(done, total)
        return not self._stopping

    def _goes_on(self, state: StateFolder, activity: Activity) -> bool:
        if not self._args.once:
            self._report_fault(state)
        if self._server:
            self._server.poll()
        if self._embedding:
            self._embedding.poll(sum(state != "offline" for state, _ in activity.roots.values()))
        if self._scrub and not activity.pending:
            self._scrub.poll()
        if self._notifier:
            self._notifier.poll(busy=bool(activity.pending))
        self._publisher.publish(activity)
        self._progress(activity.read, activity.read + activity.to_read)
        if activity.pending:
            self._systemd.alive(activity.paused or "catching up")
        else:
            files, held = state.catalog.file_count(), state.held_table.totals()[0]
            offline = sum(state == "offline" for state, _ in activity.roots.values())
            line = f"watching {text.count(files, 'file')}; {held:,} in quarantine"
            line += f"; {text.count(offline, 'folder')} offline" if offline else ""
            self._systemd.alive(line)
            if not (self._announced or self._args.once):
                self._announced = True
                self._note(line)
        if self._reloading and not self._stopping:
            self._reloading = False
            return not self._reload(state)
        return not self._stopping

    def _report_fault(self, state: StateFolder) -> None:
        """A daemon goes on after a fault of its own, and tells of each kind once."""
        if self._pool and self._pool.fault:
            said, self._pool.fault = str(self._pool.fault), None
            if said not in self._faults:
                self._faults.add(said)
                state.log.warn(state.state_dir, said)

    def _reload(self, state: StateFolder) -> bool:
        """Bad settings are reported, and the old ones stay in force."""
        self._systemd.reloading()
        try:
            settings = self._args.load_settings()
            if settings.state_dir != self._settings.state_dir:
                raise DedupdError("a new state_dir needs a restart")
            check_before_running(self._args.dirs, settings)
            if not self._args.dry_run:
                with claimed(_roots_of(self._args.dirs, settings), settings.state_dir):
                    pass
            state.require_named_folders(settings)
            if settings.quarantine_dir and settings.quarantine_dir != self._settings.quarantine_dir:
                require_home_for(settings.quarantine_dir)
            if settings.http.listen and settings.http.listen != self._settings.http.listen:
                raise DedupdError("a new http.listen needs a restart")
        except (DedupdError, OSError) as error:
            state.log.warn(state.state_dir, f"the settings were not reloaded: {text.cause(error)}")
            self._systemd.send("READY=1")
            return False
        self._settings, self._announced = settings, False
        return True

    def _show(self, logged: Event) -> None:
        self._moved += logged["event"] in ("quarantined", "would move")
        if self._notifier:
            self._notifier.hear(logged)
        with suppress(OSError):
            self._args.show(logged)

    def _note(self, line: str) -> None:
        with suppress(OSError):  # a closed terminal must not stop a move half way
            if not self._args.json:
                self._args.say(line)
