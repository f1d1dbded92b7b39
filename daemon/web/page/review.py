"""The parts behind the page, put together."""

import os
import secrets
from contextlib import suppress
from typing import Annotated, Any, Literal

from fastapi import Depends, Request

from dedupd.daemon.engine.held_keepers import HeldKeepers
from dedupd.daemon.engine.plan import Plan, Purge, QuarantineStep
from dedupd.daemon.system.paths import is_within
from dedupd.daemon.web.page.actions.last_batch import undoable
from dedupd.daemon.web.page.actions.running import Actions
from dedupd.daemon.web.page.background import Background
from dedupd.daemon.web.page.lists.damaged import DamagedList
from dedupd.daemon.web.page.lists.duplicates import CleanOptions, Duplicates, LikelyCopies
from dedupd.daemon.web.page.lists.freshness import Recent
from dedupd.daemon.web.page.lists.groups import GroupList
from dedupd.daemon.web.page.lists.held import HeldList
from dedupd.daemon.web.page.lists.kept import KeptList
from dedupd.daemon.web.page.lists.similar import Similar
from dedupd.daemon.web.page.pictures.cards import GoneError, Pictures
from dedupd.daemon.web.page.pictures.lookup import PictureSearch
from dedupd.daemon.web.page.pictures.renditions import Renditions
from dedupd.daemon.web.page.saved import Saved
from dedupd.daemon.web.site import OurSite, Site

GroupListName = Literal["duplicates", "likely", "similar"]


class Review:
    """The page's lists and actions. It tells each list of what an action has changed."""

    def __init__(self, site: Site, background: Background) -> None:
        self.state, self.runner = state, runner = site.state, site.runner
        self.start = secrets.token_hex(8)  # by this, an open page knows of a restart
        self.saved = Saved(state.path("review.json"), state.catalog)
        self.pictures = Pictures(state.context, state.held_table)
        self.renditions = Renditions(runner)
        self.lookup = PictureSearch(site, self.pictures)
        self.finder = HeldKeepers(state.context, state.held_table)
        self.held = HeldList(self.finder, self.pictures, background)
        self.kept = KeptList(state.kept, self.pictures)
        self.damaged = DamagedList(state, runner, background, self.pictures)
        parts = runner, background, self.pictures, self.saved
        self.duplicates = Duplicates(state.context, *parts)
        self.likely = LikelyCopies(state.context.trusting_likely(True), *parts)
        lists: list[GroupList[Any]] = [self.duplicates, self.likely, Similar(state.context, *parts)]
        self.groups = {each.name: each for each in lists}
        self.actions = Actions(state.gate, runner.map, background, self._after)
        self.last_batch = Recent(lambda: undoable(state.gate.batches.last(), state.held_table))
        with suppress(ValueError):
            self._follow(CleanOptions.model_validate(self.saved.options()))

    def choose(self, options: CleanOptions) -> None:
        self.saved.set_options(dict(options))
        self._follow(options)

    def _follow(self, options: CleanOptions) -> None:
        self.duplicates.choose(options)
        self.likely.choose(CleanOptions(prefer=options.prefer))

    def _after(self, done: Plan) -> None:
        # What was held for a file that has just moved gets a keeper that stays. One that finds none
        # is not put back, since no plan showed that: the quarantine's list warns of it.
        self.state.held_files.due_back(self.runner.run, lambda _: True)
        self.kept.forget()
        self.last_batch.forget()
        with suppress(OSError):  # a full disk is when people come to delete
            self.saved.drop_outdated_picks()
        holds = [step for step in done.steps if isinstance(step, QuarantineStep)]
        paths = [file.path for file in done.files() if file.action != "purge"]
        for groups in self.groups.values():
            groups.recheck(paths, moved=sum(map(_indexed_files, holds)))
            if not all(isinstance(step, QuarantineStep | Purge) for step in done.steps):
                groups.outdate()
        self.duplicates.sum_up()  # now, so that the next request need not wait for it

    def set_kept(self, paths: list[str], kept: bool) -> None:
        folders = [self.folder(path) for path in paths if os.path.isdir(path)]
        try:
            self.state.kept.set(paths, kept)
        finally:
            self.kept.forget()
            for groups in self.groups.values():
                groups.recheck(paths)
                if folders:  # that changes which files may be keepers
                    groups.outdate(afresh=True)

    def folder(self, path: str) -> str:
        """One that a request names: it must lie in a root."""
        is_ours = any(is_within(path, root) for root in self.pictures.root_paths)
        if not (is_ours and os.path.realpath(path) == path and os.path.isdir(path)):
            raise GoneError(f"{path} is not a folder of the library")
        return path


def _indexed_files(step: QuarantineStep) -> int:
    return 1 + sum(bool(companion.picture) for companion in step.decision.file.along)


def _review(request: Request, _: OurSite) -> Review:
    review: Review = request.app.state.review
    return review


OurReview = Annotated[Review, Depends(_review)]
