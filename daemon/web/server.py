"""Put the routes together, and serve them."""

import asyncio
import socket
import sys
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from dedupd import __version__
from dedupd.daemon.decide.uploads import BadNameError, NoInboxError
from dedupd.daemon.state.folder import StateFolder
from dedupd.daemon.system import durable, text
from dedupd.daemon.web import api, page
from dedupd.daemon.web.auth import Access
from dedupd.daemon.web.sessions import TICKET_SECONDS, Secrets
from dedupd.daemon.web.site import Json, Site
from dedupd.daemon.workers import child
from dedupd.index.errors import ChangedError, DedupdError, StoreFullError, UnreadableError

_STATIC = Path(__file__).with_name("static")
_STATUS = {
    BadNameError: 400,
    FileNotFoundError: 404,
    ChangedError: 404,
    UnreadableError: 422,
    NoInboxError: 503,
    StoreFullError: 507,
}


def _error(_: Request, error: Exception) -> Response:
    assert isinstance(error, OSError | DedupdError)
    status = next((code for kind, code in _STATUS.items() if isinstance(error, kind)), 500)
    full = isinstance(error, OSError) and error.errno in durable.NO_ROOM
    return Json({"detail": text.cause(error)}, 507 if full else status)


def _app(state: StateFolder) -> FastAPI:
    # FastAPI's own pages for the schema load scripts from a CDN.
    app = FastAPI(title="dedupd", version=__version__, docs_url=None, redoc_url=None)
    app.router.redirect_slashes = False  # behind a proxy it would name the wrong host
    app.state.site, app.state.bodies = Site(state), asyncio.Semaphore(api.BODIES_AT_ONCE)
    app.include_router(api.router)
    app.include_router(page.router)
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.add_api_route("/", lambda: FileResponse(_STATIC / "index.html"), include_in_schema=False)
    for kind in (DedupdError, OSError):
        app.add_exception_handler(kind, _error)
    app.add_exception_handler(ClientDisconnect, lambda *_: Response(status_code=400))
    schema: dict[str, Any] = app.openapi()
    bearer = {"type": "http", "scheme": "bearer"}
    schema.setdefault("components", {})["securitySchemes"] = {"token": bearer}
    schema["security"] = [{"token": []}]
    return app


def server_for(state: StateFolder, tickets: Secrets) -> uvicorn.Server:
    config = uvicorn.Config(
        Access(_app(state), state.state_dir, state.settings.http, tickets, state.log.warn),
        access_log=False,
        log_level="error",
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=3,
    )
    return uvicorn.Server(config)


if __name__ == "__main__":
    with StateFolder(child.settings_from_parent()) as opened:
        server_for(opened, Secrets(TICKET_SECONDS)).run([socket.socket(fileno=int(sys.argv[1]))])
