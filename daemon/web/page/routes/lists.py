"""What each section of the page shows. Lists go by POST, since a folder's name may be no UTF-8."""

from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from dedupd.daemon.planners.damage.listing import damaged_count
from dedupd.daemon.state.status import status_of
from dedupd.daemon.web.page.lists.damaged import DamagedList
from dedupd.daemon.web.page.lists.groups import GroupList
from dedupd.daemon.web.page.lists.held import HeldList
from dedupd.daemon.web.page.lists.kept import KeptList
from dedupd.daemon.web.page.lists.rows import Filter, Text, Window
from dedupd.daemon.web.page.review import GroupListName, OurReview, Review
from dedupd.daemon.web.page.wording import about_event
from dedupd.daemon.web.site import Json

_EVENTS = 12
ListName = GroupListName | Literal["quarantine", "kept", "damaged"]

router = APIRouter(prefix="/page", include_in_schema=False)


class ListQuery(BaseModel):
    """Which part of a list is wanted."""

    filter: Filter = Filter()
    window: Window = Window()
    expanded: list[str] = []  # groups whose every file is shown


class Question(BaseModel):
    """Which picture is looked up, if any yet."""

    id: str = ""
    name: Text = ""
    limit: Annotated[int, Field(ge=1, le=1000)] = 10
    threshold: Annotated[float | None, Field(gt=0, le=1)] = None


def _answer(review: Review, content: dict[str, Any]) -> Response:
    """With what every section shows."""
    working = review.actions.working()
    common = {
        "held": len(review.state.held_table),
        "damaged": damaged_count(review.state.catalog, review.state.roots),
        "undo": review.last_batch.get(),
        "working": working and working.id,
        "start": review.start,
    }
    return Json(content | {"common": common})


@router.post("/overview")
def overview(review: OurReview) -> Response:
    short = review.pictures.short
    events = [
        {"time": event["time"], "event": event["event"], "path": short(event["path"])}
        | {"details": about_event(event, short)}
        for event in review.state.log.recent(_EVENTS)
    ]
    held = {"troubles": review.held.troubles(), "latest": review.held.latest()}
    return _answer(review, status_of(review.state) | held | {"events": events})


@router.post("/find")
def find(review: OurReview, asked: Question) -> Response:
    settings, prefer = review.state.settings, review.duplicates.options.prefer
    lookup = partial(review.lookup.answer, asked.id, asked.name, asked.limit, asked.threshold)
    limits = {"semantic": settings.semantic.enabled, "most_mb": settings.http.max_upload_mb}
    return _answer(review, limits | {"found": asked.id and lookup(prefer)})


@router.post("/quarantine")
def quarantine(review: OurReview, asked: ListQuery) -> Response:
    return _answer(review, review.held.page(asked.filter, asked.window))


@router.post("/quarantine/folders")
def quarantine_by_folder(review: OurReview, asked: ListQuery) -> Response:
    return _answer(review, review.held.folders(asked.filter, asked.window))


@router.post("/damaged")
def damaged(review: OurReview, asked: ListQuery) -> Response:
    return _answer(review, review.damaged.page(asked.filter, asked.window))


@router.post("/kept")
def kept(review: OurReview, asked: ListQuery) -> Response:
    return _answer(review, review.kept.page(asked.filter, asked.window))


def _choices(review: Review, name: GroupListName) -> dict[str, Any]:
    options = review.duplicates.options
    labels = {path: review.pictures.short(path) for path in (*options.prefer, *options.only_in)}
    return {"options": dict(options), "labels": labels, "has_picks": bool(review.saved.picks(name))}


@router.post("/duplicates/folders")
def duplicates_by_folder(review: OurReview) -> Response:
    return _answer(review, review.duplicates.summary() | _choices(review, "duplicates"))


@router.post("/groups/{name}")
def groups(review: OurReview, name: GroupListName, asked: ListQuery) -> Response:
    page = review.groups[name].page(asked.filter, asked.window, asked.expanded)
    return _answer(review, page | _choices(review, name))


@router.post("/{name}/search")
def look_again(review: OurReview, name: GroupListName) -> Response:
    review.groups[name].outdate()
    return Json({})


@router.delete("/{name}/search")
def stop_looking(review: OurReview, name: GroupListName) -> Response:
    review.groups[name].stop()
    return Json({})


@router.post("/{name}/ids")
def ids_matching(review: OurReview, name: ListName, wanted: Filter) -> Response:
    """For "Select all", which takes what is there at this moment and nothing that arrives later."""
    lists: dict[str, HeldList | KeptList | DamagedList | GroupList[Any]] = {
        "quarantine": review.held,
        "kept": review.kept,
        "damaged": review.damaged,
        **review.groups,
    }
    return Json({"ids": lists[name].ids_matching(wanted)})
