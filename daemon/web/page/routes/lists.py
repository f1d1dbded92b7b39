"""The page's lists, marks and actions. Lists go by POST, since a folder's name may be no UTF-8."""

import os
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Query, Response
from pydantic import BaseModel

from dedupd.daemon.event_log import details_of
from dedupd.daemon.planners.review import proposals
from dedupd.daemon.planners.review.disk import Disk
from dedupd.daemon.planners.review.picks import Picks
from dedupd.daemon.planners.review.proposals import Verb
from dedupd.daemon.quarantine.record import ID
from dedupd.daemon.state.status import status_of
from dedupd.daemon.web.page.actions.reports import report
from dedupd.daemon.web.page.actions.running import Action
from dedupd.daemon.web.page.lists.duplicates import Options
from dedupd.daemon.web.page.lists.groups import is_kept
from dedupd.daemon.web.page.lists.rows import Filter, Selection, Text, Window, selected
from dedupd.daemon.web.page.review import OurReview, Review
from dedupd.daemon.web.site import Json

_EVENTS, _FILES_LISTED = 20, 100
_QUICK_SECONDS = 0.4  # an action that is over by then needs no second request
Groups = Literal["duplicates", "similar"]
Ids = Annotated[list[Text], Body(embed=True)]

router = APIRouter(prefix="/page", include_in_schema=False)


class Listing(BaseModel):
    """Which part of a list is wanted."""

    filter: Filter = Filter()
    window: Window = Window()
    expanded: list[str] = []  # groups whose every file is shown


class Asked(BaseModel):
    """Which groups are to be cleared, and how."""

    selection: Selection
    picks: Picks = Picks()
    folder: Text = ""  # only the copies in it go; without it, those in the filter's folder
    tree: bool = False


def _answer(review: Review, content: dict[str, Any]) -> Response:
    """With what every section shows."""
    batch, working = review.state.gate.batches.last(), review.actions.working()
    common = {
        "held": len(review.state.held_table),
        "batch": batch.time if batch and not batch.is_purge else None,
        "working": working and working.id,
    }
    return Json(content | {"common": common})


@router.post("/overview")
def overview(review: OurReview) -> Response:
    short, reworded = review.pictures.short, review.pictures.reworded
    events = [
        {"time": event["time"], "event": event["event"], "path": short(event["path"])}
        | {"details": reworded(details_of(event))}
        for event in review.state.log.recent(_EVENTS)
    ]
    return _answer(review, status_of(review.state) | {"events": events})


@router.post("/query")
def query_form(review: OurReview) -> Response:
    return _answer(review, {"semantic": review.state.settings.semantic.enabled})


@router.post("/quarantine")
def quarantine(review: OurReview, asked: Listing) -> Response:
    return _answer(review, review.held.page(asked.filter, asked.window))


@router.post("/kept")
def kept(review: OurReview, asked: Listing) -> Response:
    return _answer(review, review.kept.page(asked.filter, asked.window))


def _options(review: Review) -> dict[str, Any]:
    options = review.duplicates.options
    labels = {path: review.pictures.short(path) for path in (*options.prefer, *options.only_in)}
    return {"options": dict(options), "labels": labels}


@router.post("/folders")
def folders(review: OurReview) -> Response:
    return _answer(review, review.duplicates.summary() | _options(review))


@router.post("/duplicates")
def duplicates(review: OurReview, asked: Listing) -> Response:
    page = review.duplicates.page(asked.filter, asked.window, asked.expanded)
    return _answer(review, page | _options(review))


@router.post("/similar")
def similar(review: OurReview, asked: Listing) -> Response:
    return _answer(review, review.similar.page(asked.filter, asked.window, asked.expanded))


@router.post("/duplicates/options")
def choose_options(review: OurReview, options: Options) -> Response:
    old = review.duplicates.options
    for path in {*options.prefer, *options.only_in} - {*old.prefer, *old.only_in}:
        review.folder(path)
    review.duplicates.choose(options)
    return Json({})


@router.post("/{name}/search")
def look_again(review: OurReview, name: Groups) -> Response:
    review.groups[name].outdate()
    return Json({})


@router.delete("/{name}/search")
def stop_looking(review: OurReview, name: Groups) -> Response:
    review.groups[name].stop()
    return Json({})


@router.post("/{name}/ids")
def selected_ids(review: OurReview, name: Groups | Literal["kept"], of: Selection) -> Response:
    """The page marks them a few at a time."""
    matching = review.kept.all_matching if name == "kept" else review.groups[name].rows().matching
    return Json({"ids": selected(of, matching)})


@router.post("/{name}/keep")
def keep_groups(review: OurReview, name: Groups, ids: Ids) -> Response:
    """Gives the files that were not kept before, so that this can be taken back."""
    groups, disk = review.groups[name], Disk(review.state.keepers)
    listed = (groups.current(id, disk) for id in ids)
    files = [file for each in listed if each for file in groups.files_of(each.group)]
    paths = [file.path for file in files if not is_kept(file)]
    review.set_kept(paths, True)
    return Json({"paths": paths})


@router.post("/kept/folder")
def keep_folder(review: OurReview, path: Annotated[Text, Body(embed=True)]) -> Response:
    review.set_kept([review.folder(path)], True)
    return Json({"paths": [path]})


@router.post("/kept/lift")
def lift(review: OurReview, ids: Ids) -> Response:
    """What has gone meanwhile is passed over."""
    paths = [path for path in ids if review.state.catalog.entry(path) or os.path.isdir(path)]
    review.set_kept(paths, False)
    return Json({"paths": paths})


def _reported(review: Review, action: Action, most: int = _FILES_LISTED) -> Response:
    action.work.wait(_QUICK_SECONDS)
    return Json(report(action, review.pictures.root_paths, most))


@router.post("/plans/undo")
def plan_undo(review: OurReview) -> Response:
    propose = partial(proposals.reversing, review.state.gate)
    return _reported(review, review.actions.begin(Verb.UNDO, propose))


@router.post("/plans/{verb}")
def plan_for_held(review: OurReview, verb: Literal["restore", "purge"], of: Selection) -> Response:
    ids = list(filter(ID.fullmatch, selected(of, review.held.all_matching)))
    make = proposals.restoring if Verb(verb) is Verb.RESTORE else proposals.purging
    propose = partial(make, review.finder, ids)
    return _reported(review, review.actions.begin(Verb(verb), propose))


@router.post("/plans/quarantine/{name}")
def plan_for_groups(review: OurReview, name: Groups, asked: Asked) -> Response:
    groups = review.groups[name]
    ids = selected(asked.selection, groups.rows().matching)
    folder = asked.folder or (asked.selection.matching or Filter()).folder or "/"
    only = proposals.in_folder(folder, asked.tree or not asked.folder)
    propose = partial(groups.proposal, ids, asked.picks, only)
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
