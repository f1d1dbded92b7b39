"""What the routes share."""

import json
import logging
import os
from contextlib import suppress
from functools import cached_property
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request
from fastapi.responses import JSONResponse

from dedupd.daemon.decide.query import Answers
from dedupd.daemon.decide.uploads import Uploads
from dedupd.daemon.event_log import timestamp
from dedupd.daemon.quarantine.record import ID, Held
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.daemon.web.group_cache import GroupListing
from dedupd.daemon.workers.threaded import ThreadedPool
from dedupd.index.comparison import Side
from dedupd.index.records import Entry
from dedupd.index.storage.catalog import path_key


class Json(JSONResponse):
    """In ASCII, as on the command line, so that a name's undecodable bytes survive."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()


def file_id(path: str) -> str:
    return path_key(path).hex()


class Site:
    def __init__(self, state: StateFolder) -> None:
        self.state = state
        self.runner = ThreadedPool(pool_for(state.settings))
        self.uploads = Uploads(state.settings.http.inbox, state.path("uploads.lock"), state.gate)
        self.groups = GroupListing(state)

    @cached_property
    def answers(self) -> Answers:
        return Answers(
            self.state.keepers, self.state.settings.semantic, logging.getLogger("dedupd").warning
        )

    def held(self, id: str) -> Held:
        if not ID.fullmatch(id) or not (held := self.state.held_table.get(id)):
            raise HTTPException(404, "it is no longer in quarantine")
        return held

    def entry(self, id: str) -> Entry:
        with suppress(ValueError):
            if len(id) == 32 and (entry := self.state.catalog.entry_at(bytes.fromhex(id))):
                return entry
        raise HTTPException(404, "it is no longer in the index")

    def side(self, id: str) -> Side:
        """A held picture or an indexed file. No path ever comes from a request."""
        if ID.fullmatch(id):
            held = self.held(id)
            return Side(held.lead.held, held.fingerprint)
        entry = self.entry(id)
        if not (fingerprint := self.state.catalog.picture(entry.picture)):
            raise HTTPException(404, "it is no picture")
        return Side(entry.path, fingerprint)

    def card(self, id: str, path: str) -> dict[str, Any]:
        """What the page shows of a file; `path` is the name to show it by."""
        card: dict[str, Any] = {"id": id, "path": path, "available": False}
        with suppress(HTTPException, OSError):
            side = self.side(id)
            known = side.fingerprint
            card |= {
                "bytes": known.size,
                "format": known.format.name,
                "version": known.digest[:8].hex(),
            }
            card |= {"width": known.width, "height": known.height}
            card |= {"modified": timestamp(max(0, min(2**37, os.lstat(side.path).st_mtime)))}
            card["available"] = True
        return card


def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    site.state.roots.refresh()
    return site


OurSite = Annotated[Site, Depends(_site)]
