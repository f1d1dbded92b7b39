"""The routes behind the review page. They are the page's own, and may change with it."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, HTTPException, Query, Response

from dedupd.daemon.decide.choices import given_up
from dedupd.daemon.decide.files import Occasion
from dedupd.daemon.decide.groups import Group
from dedupd.daemon.decide.objections import RefusedError
from dedupd.daemon.decide.plan import Hold, Plan, Purge, Restore
from dedupd.daemon.event_log import details_of
from dedupd.daemon.state.status import status_of
from dedupd.daemon.system import text
from dedupd.daemon.web.site import Json, OurSite, Site, file_id
from dedupd.index.comparison import ORIENTATIONS, Kind
from dedupd.index.errors import DedupdError
from dedupd.index.jobs import Job
from dedupd.index.match import matching

PAGE_SIZE, GROUPS_A_PAGE, FILES_A_GROUP = 24, 12, 48
Page = Annotated[int, Query(ge=1, le=10**7)]
Ids = Annotated[list[str], Body(embed=True, min_length=1, max_length=1000)]
Pixels = Annotated[int, Query(ge=0, le=4096)]

router = APIRouter(prefix="/page", include_in_schema=False)


def _paged(total: int, page: int, size: int) -> dict[str, int]:
    pages = max(1, -(-total // size))
    return {"total": total, "page": min(page, pages), "pages": pages}


@router.get("/overview")
def overview(site: OurSite) -> Response:
    events = [
        {"time": event["time"], "event": event["event"], "path": event["path"]}
        | {"details": details_of(event)}
        for event in site.state.log.recent(20)
    ]
    return Json(
        status_of(site.state) | {"events": events, "semantic": site.state.settings.semantic.enabled}
    )


@router.get("/quarantine")
def quarantine(site: OurSite, page: Page = 1) -> Response:
    held_table = site.state.held_table
    paging = _paged(len(held_table), page, PAGE_SIZE)
    items = [
        held.as_json()
        | {"file": site.card(held.id, held.lead.path)}
        | {"keeper": site.card(file_id(held.lead.keeper), held.lead.keeper)}
        for held in held_table.newest(PAGE_SIZE, (paging["page"] - 1) * PAGE_SIZE)
    ]
    return Json(paging | {"bytes": held_table.totals()[1], "items": items})


def _each(ids: list[str], act: Callable[[str], object]) -> Response:
    """One failure does not stop the rest."""
    failures = []
    for id in ids:
        try:
            act(id)
        except HTTPException as error:
            failures.append(error.detail)
        except (DedupdError, OSError) as error:
            failures.append(text.cause(error))
    return Json({"done": len(ids) - len(failures), "failures": failures})


@router.post("/restore")
def restore(site: OurSite, ids: Ids) -> Response:
    return _each(
        ids, lambda id: site.runner.run(site.state.gate.run(Plan((Restore(site.held(id)),))))
    )


@router.post("/purge")
def purge(site: OurSite, ids: Ids) -> Response:
    def purge_one(id: str) -> None:
        held = site.held(id)
        try:
            site.runner.run(site.state.gate.run(Plan((Purge(held),), command="purge")))
        except RefusedError as error:
            raise DedupdError(f"{held.lead.path} was not purged: {error}") from None

    return _each(ids, purge_one)


def _group(site: Site, group: Group) -> dict[str, Any]:
    files = [site.card(file_id(group.keeper.path), group.keeper.path)]
    for decision in group.decisions[:FILES_A_GROUP]:
        card = site.card(file_id(decision.file.path), decision.file.path)
        verdict = {"moves": not decision.objection, "why_not": str(decision.objection or "")}
        other = site.card(file_id(decision.keeper.path), decision.keeper.path)
        files.append(card | decision.comparison.as_json() | verdict | {"other": other})
    return {"files": files, "more": max(0, len(group.decisions) - FILES_A_GROUP)}


@router.get("/groups")
def groups(site: OurSite, show: Literal["duplicates", "similar"], page: Page = 1) -> Response:
    listing = site.groups.current()
    if not listing.finished:
        return Json({"finding": {"done": listing.done, "total": listing.total}})
    if listing.problem:
        raise HTTPException(500, listing.problem)
    found = [
        group
        for group in listing.groups
        if all(r.comparison.kind is Kind.SIMILAR for r in group.decisions) == (show == "similar")
    ]
    paging = _paged(len(found), page, GROUPS_A_PAGE)
    shown = found[(paging["page"] - 1) * GROUPS_A_PAGE :][:GROUPS_A_PAGE]
    items = [_group(site, group) for group in shown]
    return Json(paging | {"stale": site.groups.is_stale(listing), "items": items})


@router.post("/groups/refresh")
def refresh_groups(site: OurSite) -> Response:
    site.groups.current(refresh=True)
    return Json({})


@router.post("/groups/keep")
def keep(site: OurSite, ids: Ids) -> Response:
    paths = [site.entry(id).path for id in ids]
    site.state.kept.set(paths, True)
    site.groups.settle()
    return Json({"done": len(paths), "failures": []})


@router.post("/groups/quarantine")
def quarantine_chosen(site: OurSite, ids: Ids, keeper: Annotated[str, Body()]) -> Response:
    """`keeper` stays, and is checked at the moment of each move: a group never loses its last."""
    if keeper in ids:
        raise HTTPException(400, "a group's last file cannot be removed")
    state, rules = site.state, site.state.keepers.rules(Occasion.COMMAND)
    kept = site.side(keeper)

    def move(id: str) -> None:
        pair = (state.facts.of(each.path, each.fingerprint) for each in (site.side(id), kept))
        decision = site.runner.run(given_up(state.keepers, next(pair), next(pair), rules))
        site.runner.run(state.gate.run(Plan((Hold(decision),), "user", rules, "page")))

    response = _each(ids, move)
    site.groups.settle()
    state.held_files.recheck_all(site.runner.run)
    return response


def _picture(site: Site, function: str, *arguments: object) -> Response:
    media_type, data = site.runner.result_of(
        Job(f"dedupd.index.imaging.browser_views:{function}", arguments)
    )
    # The page puts each file's digest in the address, so the picture there never changes.
    return Response(
        data, media_type=media_type, headers={"cache-control": "private, max-age=86400"}
    )


@router.get("/pictures/{id}")
def picture(site: OurSite, id: str, side: Pixels = 400) -> Response:
    return _picture(site, "thumbnail", site.side(id), side or 400)


def _turn(site: Site, id: str, other: str) -> int:
    return matching.relate(site.side(id).fingerprint, 0, site.side(other).fingerprint).turn


@router.get("/pairs/{id}/{other}")
def pair(site: OurSite, id: str, other: str) -> Response:
    job = Job("dedupd.index.imaging.browser_views:capture_times", (site.side(id), site.side(other)))
    turn = _turn(site, id, other)
    return Json(
        {"turn": turn, "orientation": ORIENTATIONS[turn], "taken": site.runner.result_of(job)}
    )


@router.get("/pairs/{id}/{other}/{view}")
def pair_view(
    site: OurSite,
    id: str,
    other: str,
    view: Literal["file", "other", "difference"],
    side: Pixels = 0,
) -> Response:
    """All in the other's orientation. A `side` of 0 is full size."""
    ours, theirs, turn = site.side(id), site.side(other), _turn(site, id, other)
    if view == "difference":
        return _picture(site, "difference", ours, theirs, turn, side)
    return _picture(site, "view", *((ours, turn) if view == "file" else (theirs, 0)), side)
