"""The plans of the page, and what it changes without one: picks, options and files to keep."""

import os
from functools import cache, partial
from typing import Annotated, Literal

from fastapi import APIRouter, Body, HTTPException, Query, Response
from pydantic import BaseModel, StringConstraints

from dedupd.daemon.planners.progress import Progress
from dedupd.daemon.planners.review import proposals
from dedupd.daemon.planners.review.disk import file_id
from dedupd.daemon.planners.review.picks import Pick
from dedupd.daemon.policy.files import File
from dedupd.daemon.quarantine.record import ID
from dedupd.daemon.web.page.actions.reports import report
from dedupd.daemon.web.page.actions.running import PageAction, Verb
from dedupd.daemon.web.page.lists.duplicates import CleanOptions
from dedupd.daemon.web.page.lists.rows import Filter, Text, Ticked
from dedupd.daemon.web.page.review import GroupListName, OurReview, Review
from dedupd.daemon.web.site import Json
from dedupd.index.errors import DedupdError

_FILES_LISTED = 100
_QUICK_SECONDS = 0.4  # an action that is over by then needs no second request
Ids = Annotated[list[Text], Body(embed=True)]
FileId = Annotated[str, StringConstraints(pattern="^[0-9a-f]{32}$")]

router = APIRouter(prefix="/page", include_in_schema=False)


class GroupsToClear(BaseModel):
    """Which groups are to be cleared, and how."""

    selection: Ticked
    folder: Text = ""  # only the copies in this folder go
    subfolders: bool = True
    # In place of those that are ticked, every file but the keeper goes, or just this one.
    instead: Literal["others"] | FileId | None = None


class NewPick(BaseModel):
    """What the user says of one file of a group."""

    group: Text
    file: Text
    pick: Pick


@router.post("/duplicates/options")
def choose_options(review: OurReview, options: CleanOptions) -> Response:
    old = review.duplicates.options
    for path in {*options.prefer, *options.only_in} - {*old.prefer, *old.only_in}:
        review.folder(path)
    review.choose(options)
    return Json({})


@router.post("/{name}/picks")
def pick(review: OurReview, name: GroupListName, asked: NewPick) -> Response:
    review.groups[name].pick(asked.group, asked.file, asked.pick)
    return Json({})


@router.post("/{name}/picks/forget")
def forget_picks(review: OurReview, name: GroupListName) -> Response:
    review.saved.forget_picks(name)
    return Json({})


def _set_kept(review: Review, paths: list[str], kept: bool) -> Response:
    """Gives the paths, so that the page can offer to take this back."""
    try:
        review.set_kept(paths, kept)
    except DedupdError as refusal:
        raise HTTPException(409, str(refusal)) from None
    return Json({"paths": paths})


@router.post("/{name}/keep")
def keep_groups(review: OurReview, name: GroupListName, ids: Ids) -> Response:
    groups = review.groups[name]
    return _set_kept(review, groups.paths_not_kept(groups.named(Ticked(ids=ids))), True)


@router.post("/kept/folder")
def keep_folder(review: OurReview, path: Annotated[Text, Body(embed=True)]) -> Response:
    return _set_kept(review, [review.folder(path)], True)


@router.post("/kept/release")
def stop_keeping(review: OurReview, ids: Ids) -> Response:
    """What has gone meanwhile is passed over."""
    paths = [path for path in ids if review.state.catalog.entry(path) or os.path.isdir(path)]
    return _set_kept(review, paths, False)


def _reported(review: Review, action: PageAction, most: int = _FILES_LISTED) -> Response:
    action.work.wait(_QUICK_SECONDS)
    return Json(report(action, review, most))


@router.post("/plans/undo")
def plan_undo(review: OurReview) -> Response:
    propose = partial(proposals.reversing, review.state.gate)
    return _reported(review, review.actions.begin(Verb.UNDO, propose))


@router.post("/plans/heal")
def plan_healing(review: OurReview, of: Ticked) -> Response:
    asked = review.damaged.as_shown(of.among(review.damaged.ids_matching))
    propose = partial(proposals.healing, review.state.context, asked, review.runner.map)
    return _reported(review, review.actions.begin(Verb.HEAL, propose))


@router.post("/plans/{verb}")
def plan_for_held(review: OurReview, verb: Literal["restore", "purge"], of: Ticked) -> Response:
    ids = list(filter(ID.fullmatch, of.among(review.held.ids_matching)))
    make = proposals.restoring if Verb(verb) is Verb.RESTORE else proposals.purging
    return _reported(review, review.actions.begin(Verb(verb), partial(make, review.finder, ids)))


@router.post("/plans/quarantine/{name}")
def plan_for_groups(review: OurReview, name: GroupListName, asked: GroupsToClear) -> Response:
    def is_asked_for(file: File) -> bool:
        return only(file) and asked.instead in ("others", file_id(file.path))

    groups, instead = review.groups[name], is_asked_for if asked.instead else None
    only = groups.only_for(Filter(folder=asked.folder, subfolders=asked.subfolders))
    names = cache(partial(groups.named, asked.selection))  # the same when it is confirmed

    def propose(progress: Progress) -> proposals.Proposal:
        groups.await_groups(progress)
        return groups.proposal(names(), only, instead, progress)

    return _reported(review, review.actions.begin(Verb.QUARANTINE, propose))


@router.get("/actions/{id}")
def action(
    review: OurReview, id: str, most: Annotated[int, Query(ge=1)] = _FILES_LISTED
) -> Response:
    return _reported(review, review.actions.get(id), most)


@router.post("/actions/{id}")
def confirm(review: OurReview, id: str, revision: Annotated[int, Body(embed=True)]) -> Response:
    review.actions.confirm(action := review.actions.get(id), revision)
    return _reported(review, action)


@router.delete("/actions/{id}")
def stop(review: OurReview, id: str) -> Response:
    review.actions.stop(action := review.actions.get(id))
    return _reported(review, action)
