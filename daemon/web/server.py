"""Put the routes together, and serve them."""

import asyncio
import mimetypes
import os
import signal
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from dedupd import __version__
from dedupd.daemon.planners.uploads import BadNameError, NoInboxError
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.daemon.system import durable, text
from dedupd.daemon.web import api
from dedupd.daemon.web.auth import Access
from dedupd.daemon.web.importing import routes as importing
from dedupd.daemon.web.importing.previews import Previews
from dedupd.daemon.web.importing.session import ImportSession, NotAsShownError
from dedupd.daemon.web.page.background import Background
from dedupd.daemon.web.page.pictures.cards import GoneError
from dedupd.daemon.web.page.pictures.renditions import Renditions
from dedupd.daemon.web.page.review import Review
from dedupd.daemon.web.page.routes import actions, lists, pictures
from dedupd.daemon.web.sessions import TICKET_SECONDS, Secrets
from dedupd.daemon.web.site import Json, Site
from dedupd.daemon.workers import child
from dedupd.daemon.workers.threaded import ThreadedPool
from dedupd.index.errors import ChangedError, DedupdError, StoreFullError, UnreadableError

_STATIC = Path(__file__).with_name("static")
mimetypes.add_type("text/javascript", ".js")  # the registry of Windows may say otherwise
_STATUS = {
    BadNameError: 400,
    FileNotFoundError: 404,
    ChangedError: 404,
    GoneError: 404,
    NotAsShownError: 409,
    UnreadableError: 422,
    NoInboxError: 503,
    StoreFullError: 507,
}


def _error(_: Request, error: Exception) -> Response:
    assert isinstance(error, OSError | DedupdError)
    status = next((code for kind, code in _STATUS.items() if isinstance(error, kind)), 500)
    full = isinstance(error, OSError) and error.errno in durable.NO_ROOM
    return Json({"detail": text.cause(error)}, 507 if full else status)


def _invalid(_: Request, error: Exception) -> Response:
    """As FastAPI's own answer, which fails on a name that is no UTF-8."""
    assert isinstance(error, RequestValidationError)
    problems = [{key: each[key] for key in ("type", "loc", "msg")} for each in error.errors()]
    return Json({"detail": problems}, 422)


def _app_with(first_page: str) -> FastAPI:
    # FastAPI's own pages for the schema load scripts from a CDN.
    app = FastAPI(title="dedupd", version=__version__, docs_url=None, redoc_url=None)
    app.router.redirect_slashes = False  # behind a proxy it would name the wrong host
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.add_api_route("/", lambda: FileResponse(_STATIC / first_page), include_in_schema=False)
    for kind in (DedupdError, OSError):
        app.add_exception_handler(kind, _error)
    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_exception_handler(ClientDisconnect, lambda *_: Response(status_code=400))
    return app


def _app(site: Site, review: Review) -> FastAPI:
    app = _app_with("index.html")
    app.state.site, app.state.review = site, review
    app.state.bodies = asyncio.Semaphore(api.BODIES_AT_ONCE)
    app.include_router(api.router)
    for page_routes in (lists, actions, pictures):
        app.include_router(page_routes.router)
    schema: dict[str, Any] = app.openapi()
    bearer = {"type": "http", "scheme": "bearer"}
    schema.setdefault("components", {})["securitySchemes"] = {"token": bearer}
    schema["security"] = [{"token": []}]
    return app


@contextmanager
def server_for(
    state: StateFolder, runner: ThreadedPool, tickets: Secrets, is_public: bool = False
) -> Iterator[uvicorn.Server]:
    """On leaving, the page's work in the background is stopped.

    Only a public server uses the certificate, which would not name this machine's own address.
    """
    http = state.settings.http
    with closing(Background()) as background:
        site = Site(state, runner)
        app = _app(site, Review(site, background))
        access = Access(app, state.state_dir, http, tickets, state.log.warn)
        yield _server(access, http.certificate, http.key) if is_public else _server(access)


def server_for_import(
    state: StateFolder, session: ImportSession, runner: ThreadedPool, tickets: Secrets
) -> uvicorn.Server:
    """It has none of the other routes, and a cookie of its own, so no other page is signed out."""
    app, name = _app_with("import.html"), f"import {os.getpid()}"
    app.include_router(importing.router)
    server = _server(
        Access(app, state.state_dir, state.settings.http, tickets, state.log.warn, name)
    )

    def end() -> None:
        server.should_exit = True

    previews = Previews(session.run.inventory.drive.mounted, Renditions(runner))
    app.state.importing = importing.ImportPage(session, previews, end)
    return server


def _server(
    access: Access, certificate: str | None = None, key: str | None = None
) -> uvicorn.Server:
    config = uvicorn.Config(
        access,
        access_log=False,
        log_level="error",
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=3,
        ssl_certfile=certificate,
        ssl_keyfile=key,
    )
    return uvicorn.Server(config)


def serve(server: uvicorn.Server, listener: socket.socket) -> None:
    """With the default loop of Windows, no later process could use the same socket."""
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        runner.run(server.serve([listener]))


def _serve_for_daemon() -> None:
    settings, _, [listener] = child.from_parent()
    # Not the default, which would end the process in the middle of a move.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        StateFolder(settings) as state,
        ThreadedPool(pool_for(settings)) as runner,
        server_for(state, runner, Secrets(TICKET_SECONDS), is_public=True) as server,
    ):
        serve(server, listener)


if __name__ == "__main__":
    _serve_for_daemon()
