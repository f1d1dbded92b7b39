"""The plans of the page, and what it changes without one: picks, options and files to keep."""

import os
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Body, HTTPException, Query, Response
from pydantic import BaseModel, StringConstraints

from dedupd.daemon.planners.review import proposals
from dedupd.daemon.planners.review.picks import Pick, Picks, in_folder
from dedupd.daemon.quarantine.record import ID
from dedupd.daemon.web.page.actions.reports import report
from dedupd.daemon.web.page.actions.running import PageAction, Verb
from dedupd.daemon.web.page.lists.duplicates import CleanOptions
from dedupd.daemon.web.page.lists.rows import Text, Ticked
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
    picks: Picks = Picks()
    folder: Text = ""  # only the copies in this folder go
    subfolders: bool = True


@router.post("/duplicates/options")
def choose_options(review: OurReview, options: CleanOptions) -> Response:
    old = review.duplicates.options
    for path in {*options.prefer, *options.only_in} - {*old.prefer, *old.only_in}:
        review.folder(path)
    review.choose(options)
    return Json({})


@router.post("/{name}/picks")
def pick(review: OurReview, name: GroupListName, changes: dict[FileId, Pick | None]) -> Response:
    review.saved.pick(name, changes)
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
    return _set_kept(review, review.groups[name].paths_not_kept(ids), True)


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
    return Json(report(action, review.pictures, review.state.held_table, most))


@router.post("/plans/undo")
def plan_undo(review: OurReview) -> Response:
    propose = partial(proposals.reversing, review.state.gate)
    return _reported(review, review.actions.begin(Verb.UNDO, propose))


@router.post("/plans/heal")
def plan_healing(review: OurReview, of: Ticked) -> Response:
    paths = of.among(review.damaged.ids_matching)
    propose = partial(proposals.healing, review.state.context, paths, review.runner.map)
    return _reported(review, review.actions.begin(Verb.HEAL, propose))


@router.post("/plans/{verb}")
def plan_for_held(review: OurReview, verb: Literal["restore", "purge"], of: Ticked) -> Response:
    ids = list(filter(ID.fullmatch, of.among(review.held.ids_matching)))
    make = proposals.restoring if Verb(verb) is Verb.RESTORE else proposals.purging
    return _reported(review, review.actions.begin(Verb(verb), partial(make, review.finder, ids)))


@router.post("/plans/quarantine/{name}")
def plan_for_groups(review: OurReview, name: GroupListName, asked: GroupsToClear) -> Response:
    groups, only = review.groups[name], in_folder(asked.folder or "", asked.subfolders)
    propose = partial(
        groups.proposal, asked.selection.among(groups.ids_matching), asked.picks, only
    )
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
