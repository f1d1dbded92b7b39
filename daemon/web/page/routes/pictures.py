"""The page's pictures: thumbnails, two files side by side, and the matches of a dropped one."""

import os
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response

from dedupd.daemon.web.api import Body
from dedupd.daemon.web.page.pictures.cards import Card
from dedupd.daemon.web.page.review import OurReview, Review
from dedupd.daemon.web.page.wording import readable
from dedupd.daemon.web.site import Json, OurSite
from dedupd.index.comparison import ORIENTATIONS, Kind, Side
from dedupd.index.imaging.orientation import turn_box, undo
from dedupd.index.jobs import Job
from dedupd.index.match import matching
from dedupd.index.match.comparer import Comparer

Pixels = Annotated[int, Query(ge=0, le=4096)]

router = APIRouter(prefix="/page", include_in_schema=False)


def _result(review: Review, function: str, *arguments: Any) -> Any:
    has_bytes = any(isinstance(each, Side) and each.data is not None for each in arguments)
    return review.runner.result_of(Job(f"dedupd.index.{function}", arguments, 0, has_bytes))


def _picture(review: Review, function: str, *arguments: object) -> Response:
    media_type, data = _result(review, f"imaging.browser_views:{function}", *arguments)
    # The page puts each file's digest in the address, so the picture there never changes.
    return Response(data, 200, {"cache-control": "private, max-age=86400"}, media_type)


@router.get("/pictures/{id}")
def picture(review: OurReview, id: str, side: Pixels = 400) -> Response:
    return _picture(review, "thumbnail", review.pictures.side(id), side or 400)


@router.get("/pairs/{id}/{other}")
def pair(review: OurReview, id: str, other: str) -> Response:
    """The verdict on the first against the other, and each fact that either holds."""
    ours, theirs, keepers = (
        review.pictures.side(id),
        review.pictures.side(other),
        review.state.keepers,
    )
    known = keepers.catalog.picture_with(theirs.fingerprint.digest, theirs.fingerprint.size)
    candidate = matching.relate(ours.fingerprint, known, theirs.fingerprint)
    comparer = Comparer(ours, keepers.settings.search, keepers.catalog)
    verdict = review.runner.run(comparer.against(candidate, theirs.path))
    a, b = (_result(review, "metadata.listing:listed", side) for side in (ours, theirs))
    labels = sorted(a | b, key=str.casefold)
    return Json(
        {
            "orientation": ORIENTATIONS[candidate.turn] if candidate.turn else "",
            "verdict": [*filter(None, (verdict.reason, verdict.better, verdict.adds))],
            "region": verdict.region and turn_box(verdict.region, undo(candidate.turn)),
            "facts": [
                (label, *readable(label, a.get(label, ""), b.get(label, ""))) for label in labels
            ],
        }
    )


@router.get("/pairs/{id}/{other}/{view}")
def pair_view(
    review: OurReview,
    id: str,
    other: str,
    view: Literal["file", "other", "difference"],
    side: Pixels = 0,
) -> Response:
    """All in the other's orientation. A `side` of 0 is full size."""
    ours, theirs = review.pictures.side(id), review.pictures.side(other)
    turn = matching.relate(ours.fingerprint, 0, theirs.fingerprint).turn
    if view == "difference":
        return _picture(review, "difference", ours, theirs, turn, side)
    return _picture(review, "view", *((ours, turn) if view == "file" else (theirs, 0)), side)


@router.post("/matches")
def matches(
    site: OurSite,
    review: OurReview,
    body: Body,
    name: str = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 10,
    threshold: Annotated[float | None, Query(gt=0, le=1)] = None,
) -> Response:
    side = site.runner.run(matching.side_of_bytes(site.state.catalog, body, name))
    found = site.runner.run(site.answers.about(name, side, limit, threshold))["matches"]
    cards = [match | review.pictures.card(match["path"]) for match in found]
    held = site.state.held_table.with_content(side.fingerprint.digest, limit=1)
    dropped = review.pictures.card(os.path.basename(name), review.pictures.remember(side))
    return Json({"file": dropped, "matches": cards} | _do_i_have_it(cards, bool(held), review))


def _do_i_have_it(matches: list[Card], is_held: bool, review: Review) -> dict[str, str]:
    """A word, and the sentence that follows it."""
    copies = [each for each in matches if Kind(each["kind"]) is not Kind.SIMILAR]
    ranked = sorted(copies, key=lambda each: (not each["available"], not each["moves"]))
    if best := next(iter(ranked), None):
        where = review.pictures.short(best["path"])
        if not best["available"]:
            said = f"You had it as {where}, but that file is offline or gone."
            return {"answer": "Perhaps", "sentence": said}
        if Kind(best["kind"]) is Kind.EXACT:
            return {"answer": "Yes", "sentence": f"You have this very file, as {where}."}
        if best["moves"]:
            return {
                "answer": "Yes",
                "sentence": f"You have it as {where}, which is at least as good.",
            }
        said = f"You have the picture as {where}, but keep this file too: {best['why_not']}."
        return {"answer": "Partly", "sentence": said}
    if is_held:
        return {"answer": "Only in the quarantine", "sentence": "This very file is held there."}
    if len(matches) > 1:
        said = f"{len(matches)} pictures of yours look like it, but none is proven the same."
    elif matches:
        said = "One picture of yours looks like it, but is not proven the same."
    else:
        said = "Nothing in your library matches it."
    return {"answer": "No", "sentence": said}
