"""The HTTP API for programs. docs/programs.md describes it."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from dedupd.daemon.planners.review.disk import file_id
from dedupd.daemon.state.status import status_of
from dedupd.daemon.system import text
from dedupd.daemon.web.site import Json, OurSite
from dedupd.index.match import matching

BODIES_AT_ONCE = 4
_PICTURE_BODY = {
    "requestBody": {
        "required": True,
        "description": "The picture's raw bytes.",
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}
_BAD_BODY: dict[int | str, dict[str, Any]] = {
    413: {"description": "Larger than `http.max_upload_mb`."},
    422: {"description": "It does not decode."},
}
_PAUSE_SECONDS = 60

router = APIRouter()


async def _body(request: Request) -> AsyncIterator[bytes]:
    """Bodies are held in memory, so only a few are taken in at a time."""
    megabytes = request.app.state.site.state.settings.http.max_upload_mb
    too_large = HTTPException(413, f"the limit is {megabytes} MB; raise http.max_upload_mb")
    if int(request.headers.get("content-length", 0)) > megabytes << 20:
        raise too_large
    async with request.app.state.bodies:
        body, chunks = bytearray(), request.stream()
        try:
            while chunk := await asyncio.wait_for(anext(chunks, b""), _PAUSE_SECONDS):
                body += chunk
                if len(body) > megabytes << 20:
                    raise too_large
        except TimeoutError:
            raise HTTPException(408, "the upload stalled") from None
        if not body:
            raise HTTPException(422, "the body is empty; send the picture's raw bytes")
        data = bytes(body)
        del body
        yield data


Body = Annotated[bytes, Depends(_body)]


@router.post("/api/query", openapi_extra=_PICTURE_BODY, responses=_BAD_BODY)
def query(
    site: OurSite,
    body: Body,
    name: str = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 10,
    threshold: Annotated[float | None, Query(gt=0, le=1)] = None,
) -> Response:
    """A picture's matches, as `dedupd query --json` gives them, each with an `id`."""
    side = site.runner.run(matching.side_of_bytes(site.state.catalog, body, name))
    answer = site.runner.run(site.answers.about(name, side, limit, threshold))
    for match in answer["matches"]:
        match["id"] = file_id(match["path"])
    return Json(answer)


@router.post(
    "/api/images",
    status_code=201,
    openapi_extra=_PICTURE_BODY,
    responses={
        201: {"description": "Stored. `path` differs from `name` if that was taken or unfit."},
        400: {"description": "The name is not one that the inbox can hold."},
        409: {"description": "Not stored: `match` makes it redundant."},
        503: {"description": "There is no `http.inbox`, or it is offline."},
        **_BAD_BODY,
    },
)
def upload(site: OurSite, body: Body, name: str = "") -> Response:
    """Store a picture in `http.inbox`, unless the daemon would quarantine it there."""
    site.uploads.place_of(name)  # a bad name is refused before the picture is read
    side = site.runner.run(matching.side_of_bytes(site.state.catalog, body, name))
    outcome = site.runner.run(site.uploads.check_and_store(name, side))
    if isinstance(outcome, str):
        return Json({"path": outcome, "name": os.path.basename(outcome)}, 201)
    match = {"path": outcome.keeper.path, **outcome.comparison.as_json()}
    return Json({"detail": "the library has this picture already", "match": match}, 409)


@router.get("/api/status")
def status(site: OurSite) -> Response:
    """As `dedupd status --json`."""
    return Json(status_of(site.state))


class _Metrics(Collector):
    def __init__(self, status: dict[str, Any]) -> None:
        self._status = status

    def collect(self) -> Iterator[GaugeMetricFamily]:
        for name, key, meaning in (
            ("running", "running", "1 if the daemon runs."),
            ("paused", "paused", "1 if moves are paused, as by a full disk."),
            ("files", "files", "Indexed files outside the quarantine."),
            ("pending", "pending", "Scans and files that are not dealt with yet."),
            ("embedded", "embedded", "Pictures that have an embedding."),
            ("quarantined_files", "quarantined", "Files in the quarantine."),
            ("quarantined_bytes", "bytes_held", "The size of the files in the quarantine."),
            ("damaged_files", "damaged", "Files that are known to be damaged."),
            ("gone_files", "gone", "Pictures that disappeared in the last 30 days."),
        ):
            value = self._status[key]
            yield GaugeMetricFamily(
                f"dedupd_{name}", meaning, value if isinstance(value, int) else bool(value)
            )
        online = GaugeMetricFamily("dedupd_root_online", "1 if the root is there.", labels=["root"])
        for root in self._status["roots"]:
            online.add_metric([text.printable(root["path"])], root["state"] != "offline")
        yield online


@router.get("/metrics", response_class=Response)
def metrics(site: OurSite) -> Response:
    """For Prometheus."""
    registry = CollectorRegistry()
    registry.register(_Metrics(status_of(site.state)))
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
