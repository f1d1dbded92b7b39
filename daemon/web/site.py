"""What the routes share."""

import json
import logging
from functools import cached_property
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.responses import JSONResponse

from dedupd.daemon.engine.query import Answers
from dedupd.daemon.planners.uploads import Uploads
from dedupd.daemon.state.folder import StateFolder
from dedupd.daemon.workers.threaded import ThreadedPool


class Json(JSONResponse):
    """In ASCII, as on the command line, so that a name's undecodable bytes survive."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()


class Site:
    """The state folder that is served, and the workers and parts that the API needs."""

    def __init__(self, state: StateFolder, runner: ThreadedPool) -> None:
        self.state, self.runner = state, runner
        self.uploads = Uploads(state.settings.http.inbox, state.path("uploads.lock"), state.gate)

    @cached_property
    def answers(self) -> Answers:
        return Answers(
            self.state.context, self.state.settings.semantic, logging.getLogger("dedupd").warning
        )


def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    site.state.roots.refresh()
    return site


OurSite = Annotated[Site, Depends(_site)]
