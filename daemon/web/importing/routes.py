"""What the import page asks for. Each change is answered with the state that it leads to."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Depends, Query, Request, Response

from dedupd.daemon.planners.drives.findings import MissingReason
from dedupd.daemon.planners.drives.verdict import remedy_for
from dedupd.daemon.web.importing.carrying_out import Report
from dedupd.daemon.web.importing.previews import Previews
from dedupd.daemon.web.importing.proposal import totals_of
from dedupd.daemon.web.importing.session import ImportSession, NotAsShownError
from dedupd.daemon.web.page.pictures.cards import Card
from dedupd.daemon.web.site import Json

_MOST_FAILURES = 100


@dataclass(frozen=True, slots=True)
class ImportPage:
    """The parts behind the page."""

    session: ImportSession
    previews: Previews
    end: Callable[[], None]


def _page(request: Request) -> ImportPage:
    page: ImportPage = request.app.state.importing
    return page


OurPage = Annotated[ImportPage, Depends(_page)]
Text = Annotated[str, Body(embed=True)]
Flag = Annotated[bool, Body(embed=True)]

router = APIRouter(prefix="/page", include_in_schema=False)


def _state(page: ImportPage) -> Response:
    session = page.session
    work, plan, verdict, lists = session.work, session.shown, session.verdict, session.lists
    inventory, found = session.run.inventory, lists.found
    left = {kind: len(entries) for kind, entries in found.left_out.items()}
    remedies = {why: remedy_for(why) for why in MissingReason}
    return Json(
        {
            "stage": session.stage,
            "progress": work.as_json() if work.is_running else None,
            "is_stopping": work.is_running and work.is_stopped,
            "problem": work.problem or (plan.problem if plan else ""),
            "notice": session.notice,
            "sources": inventory.drive.tops,
            "to": session.run.asked.folder,
            "rest": inventory.rest and inventory.rest.folder,
            "listing": session.listing,
            "is_listed": found.is_complete,
            "counts": lists.counts(),
            "notes": [*session.destination.notes(), *found.notes],
            "unticked": len(session.ticks.unticked),
            "include": sorted(session.ticks.include),
            "left": left,
            "ignored": found.ignored,
            "has_excluded": bool(found.excluded or session.ticks.unticked),
            "private": {"shown": session.shows_private, "hidden": lists.hidden},
            "plan": plan
            and {
                "version": plan.version,
                "totals": plan.totals,
                "can_go_ahead": not plan.problem,
            },
            "report": session.report and _report(session.report, session),
            "verdict": verdict and {"lines": verdict.lines, "remedies": remedies},
            "can_undo": session.can_undo,
        }
    )


def _report(report: Report, session: ImportSession) -> dict[str, Any]:
    said = {"is_undo": report.is_undo, "totals": report.totals, "problem": report.problem}
    return said | {"is_complete": report.is_complete, "failed": _failures(report.failed, session)}


def _failures(failed: list[tuple[str, str]], session: ImportSession) -> dict[str, Any]:
    hidden = set() if session.shows_private else session.private
    named = (
        (path, why)
        for path, why in failed
        if path not in hidden and not any(each in why for each in hidden)
    )
    listed = [{"path": path, "why": why} for path, why in islice(named, _MOST_FAILURES)]
    return {"count": len(failed), "listed": listed}


@router.get("/import")
def state(page: OurPage, poll: bool = False) -> Response:
    with page.session.lock:
        page.session.keep_verdict_true(poll)
        return _state(page)


@router.get("/import/lists/{name}")
def one_page(
    page: OurPage, name: str, folder: str = "", number: Annotated[int, Query(ge=1)] = 1
) -> Response:
    with page.session.lock:
        lists = page.session.lists
        shown = lists.page(name, folder, number, page.session.ticks.unticked)
    cards = [(card, lists.file(card["id"])) for card in _cards_in(shown)]
    awaited = page.previews.awaited(file for _, file in cards)
    for card in (card for card, file in cards if file.path in awaited):
        card["state"] = "unpacking"
    return Json(shown | {"is_unpacking": bool(awaited)})


def _cards_in(shown: dict[str, Any]) -> Iterator[Card]:
    yield from (card for folder in shown.get("folders", ()) for card in folder["pictures"])
    yield from (item["file"] for item in shown.get("items", ()) if "state" in item["file"])


@router.get("/pictures/{id}")
def picture(page: OurPage, id: str, side: Annotated[int, Query(ge=1, le=4096)] = 400) -> Response:
    """No browser keeps it, since it may be private, or of a drive that is about to be wiped."""
    media_type, data = page.previews.drawn(page.session.lists.file(id), side)
    return Response(data, media_type=media_type)


@router.post("/import/ticks")
def tick(page: OurPage, id: Text, as_shown: Text, ticked: Flag) -> Response:
    with page.session.lock:
        page.session.tick(id, as_shown, ticked)
        return _state(page)


@router.post("/import/kinds/{kind}")
def take_kind(
    page: OurPage, kind: Literal["deleted", "private", "system"], ticked: Flag
) -> Response:
    with page.session.lock:
        page.session.take_kind(kind, ticked)
        return _state(page)


@router.post("/import/private")
def show_private(page: OurPage, shown: Flag) -> Response:
    with page.session.lock:
        page.session.show_private(shown)
        return _state(page)


@router.post("/import/again")
def look_again(page: OurPage) -> Response:
    with page.session.lock:
        page.session.look_again()
        return _state(page)


@router.post("/import/back")
def choose_again(page: OurPage) -> Response:
    with page.session.lock:
        page.session.choose_again()
        return _state(page)


@router.post("/import/confirm")
def confirm(page: OurPage, version: Text) -> Response:
    with page.session.lock:
        page.session.confirm(version)
        return _state(page)


@router.post("/import/stop")
def stop(page: OurPage) -> Response:
    with page.session.lock:
        page.session.stop()
        return _state(page)


@router.post("/import/undo/plan")
def undo_plan(page: OurPage) -> Response:
    with page.session.lock:
        undo, version = page.session.undo_plan()
        staying = _failures([(p, str(why)) for p, why in undo.staying.items()], page.session)
    return Json({"version": version, "totals": totals_of(undo.plan.files()), "staying": staying})


@router.post("/import/undo")
def undo(page: OurPage, version: Text) -> Response:
    with page.session.lock:
        page.session.undo(version)
        return _state(page)


@router.post("/import/close")
def close(page: OurPage) -> Response:
    with page.session.lock:
        if page.session.keep_verdict_true():
            raise NotAsShownError
    page.end()
    return Json({})
