"""Thumbnails, the viewer's pictures and facts, and the lookup of a dropped picture."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import FileResponse

from dedupd.daemon.web.api import Body
from dedupd.daemon.web.page.pictures.cards import GoneError
from dedupd.daemon.web.page.pictures.pairs import about_pair
from dedupd.daemon.web.page.pictures.renditions import Rendition
from dedupd.daemon.web.page.review import OurReview
from dedupd.daemon.web.site import Json
from dedupd.index.formats import Format
from dedupd.index.match import matching

Pixels = Annotated[int, Query(ge=0, le=4096)]  # the longer side; 0 is full size
Share = Annotated[float, Query(ge=0, le=1)]

router = APIRouter(prefix="/page", include_in_schema=False)


def _picture(rendition: Rendition) -> Response:
    # The page puts each file's digest in the address, so the picture there never changes.
    media_type, data = rendition
    return Response(data, 200, {"cache-control": "private, max-age=86400"}, media_type)


@router.get("/pictures/{id}")
def picture(review: OurReview, id: str, side: Pixels = 400, at: Share = 0) -> Response:
    file, renditions = review.pictures.side(id), review.renditions
    return _picture(renditions.thumbnail(file, side, at) if side else renditions.view(file, 0, 0))


@router.get("/videos/{id}")
def video(review: OurReview, id: str) -> Response:
    """The file as it is, in the ranges that the browser asks for. Browsers find out its type."""
    file = review.pictures.file(id)
    known = file.fingerprint
    if known.format is not Format.VIDEO or file.data is not None or file.stamp.size != known.size:
        raise GoneError("that video is no longer there")
    return FileResponse(file.path, media_type="video/mp4")


@router.get("/pairs/{left}/{right}")
def pair(review: OurReview, left: str, right: str) -> Response:
    pictures = review.pictures
    about = about_pair(
        review.state.context, pictures.file(left), pictures.file(right), pictures.short
    )
    return Json(review.runner.run(about))


@router.get("/pairs/{left}/{right}/{view}")
def pair_view(
    review: OurReview,
    left: str,
    right: str,
    view: Literal["aligned", "difference"],
    side: Pixels = 0,
    second: Annotated[float, Query(ge=0)] = 0,  # of two videos
) -> Response:
    """The right file, turned as the left one is; or a map of where the two differ."""
    theirs, ours = review.pictures.side(left), review.pictures.side(right)
    turn = matching.relate(ours.fingerprint, 0, theirs.fingerprint).turn
    if view == "difference":
        return _picture(review.renditions.difference(ours, theirs, turn, side, second))
    return _picture(review.renditions.view(ours, turn, side))


@router.post("/dropped")
def drop(review: OurReview, body: Body, name: str = "") -> Response:
    side = review.runner.run(matching.side_of_bytes(review.state.catalog, body, name))
    return Json({"id": review.pictures.remember(side)})
