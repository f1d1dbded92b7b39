"""Who may ask: the bearer of a token, or a browser that has signed in."""

import hashlib
import os
from collections.abc import Callable
from functools import partial
from importlib.resources import files

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dedupd.daemon.settings import HttpSettings
from dedupd.daemon.web import hosts
from dedupd.daemon.web.attempts import Attempts
from dedupd.daemon.web.sessions import SESSION_SECONDS, Secrets
from dedupd.daemon.web.tokens import Right, Tokens, token_in
from dedupd.index import system

# No other site can set a header without asking first, and nothing here ever says yes.
PAGE_HEADER = "x-dedupd-page"
_HEADERS = {
    "content-security-policy": (
        "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'"
    ),
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}
_FOR_SIGNING_IN = {"/static/sign-in.js", "/static/server.js", "/static/base.css"}
_LONGEST_SECRET = 4096
_CHALLENGE = {"www-authenticate": "Bearer"}
_PLAIN = {"content-type": "text/plain; charset=utf-8"}
_NO_TOKEN = "send a token from the state folder as `Authorization: Bearer TOKEN`"
_OTHER_SITE = "a request from another site cannot change anything"


class Access:
    """Stands before every route. It answers `/session` itself: POST signs in, and DELETE out."""

    def __init__(
        self,
        app: ASGIApp,
        state_dir: str,
        settings: HttpSettings,
        tickets: Secrets,
        warn: Callable[[str, str], None],
        page: str = "",
    ) -> None:
        self._app, self._tokens, self._tickets = app, Tokens(state_dir), tickets
        self._names, self._base_path = hosts.own_names(settings), settings.base_path
        # Keyed by the token, so that a new token signs every browser out.
        sessions, token = os.path.join(state_dir, "sessions"), token_in(state_dir).encode()
        self._sessions = Secrets(SESSION_SECONDS, folder=sessions, key=token)
        self._attempts = Attempts(partial(warn, os.path.join(state_dir, Right.ALL.value)))
        # Browsers send a cookie to every port of a host, so each state folder names its own.
        # Not by its path alone, which two containers share; nor by its device, which can change.
        identity = os.fsencode(f"{system.stat(state_dir).st_ino} {state_dir}{page}")
        self._cookie = "dedupd-" + hashlib.sha256(identity).hexdigest()[:8]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if self._base_path and scope["path"].startswith(self._base_path + "/"):
            scope = {**scope, "path": scope["path"].removeprefix(self._base_path)}
        answer = await self._intercept(Request(scope, receive))
        await (answer or self._app)(scope, receive, send_guarded)

    async def _intercept(self, request: Request) -> Response | None:
        """None lets the request through."""
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        name = hosts.name_in(request.headers.get("host", ""))
        # No other site has a token, so its bearer may call this server by any name.
        if scheme.lower() == "bearer":
            return await self._as_bearer(request, given)
        if name not in self._names and not hosts.is_local(name):
            remedy = f'if it is yours, set hosts = ["{name}"] under [http], and restart dedupd'
            return Response(f"dedupd does not know the name {name}; {remedy}.\n", 403, _PLAIN)
        return await self._as_browser(request)

    async def _as_bearer(self, request: Request, given: str) -> Response | None:
        check = partial(self._tokens.right_of, given)
        if not (right := await self._attempts.checked(_client(request), check)):
            return _refusal(401, _NO_TOKEN)
        if not right.covers(request.scope["path"]):
            return _refusal(403, f"the token in `{right.value}` does not allow this")
        return None

    async def _as_browser(self, request: Request) -> Response | None:
        path, changes = request.scope["path"], request.method not in ("GET", "HEAD")
        if path == self._base_path:
            return RedirectResponse(path + "/")
        if (request.method, path) == ("POST", "/session"):
            return await self._sign_in(request)
        if path in _FOR_SIGNING_IN and not changes:
            return None
        cookie = request.cookies.get(self._cookie_for(request), "")
        if not (session := self._sessions.find(cookie)):
            return _sign_in_form() if path == "/" else _refusal(401, _NO_TOKEN)
        if changes and not _is_from_a_page_of_ours(request):
            return _refusal(403, _OTHER_SITE)
        # Not the Host header, which a proxy may rewrite: the origin that signed in.
        if changes and request.headers.get("origin", "") != session.origin:
            self._sessions.end(cookie)
            return _refusal(403, "this session began at another address; sign in again")
        if (request.method, path) == ("DELETE", "/session"):
            self._sessions.end(cookie)
            return self._with_cookie(request, "", 0)
        return None

    async def _sign_in(self, request: Request) -> Response:
        """The body is the token, or a ticket."""
        if not _is_from_a_page_of_ours(request):
            return _refusal(403, _OTHER_SITE)
        given = await _short_body(request)

        def check() -> Right | None:
            return Right.ALL if self._tickets.end(given) else self._tokens.right_of(given)

        if not (right := await self._attempts.checked(_client(request), check)):
            return _refusal(401, "that is not the token")
        if right is not Right.ALL:
            return _refusal(403, f"that is `{right.value}`, and the page needs `{Right.ALL.value}`")
        self._sessions.end(request.cookies.get(self._cookie_for(request), ""))
        secret = self._sessions.issue(request.headers.get("origin", ""))
        return self._with_cookie(request, secret, SESSION_SECONDS)

    def _cookie_for(self, request: Request) -> str:
        """A browser lets no plain page replace a secure cookie, so the two differ in name."""
        return ("__Secure-" if request.scope["scheme"] == "https" else "") + self._cookie

    def _with_cookie(self, request: Request, secret: str, seconds: int) -> Response:
        """With no path, the browser keeps it to the page's own, whatever a proxy has made that."""
        response, origin = JSONResponse({}), request.headers.get("origin", "")
        secure = origin.startswith("https:") or request.scope["scheme"] == "https"
        name = self._cookie_for(request)
        response.set_cookie(name, secret, seconds, path=None, secure=secure, httponly=True)
        return response


async def _short_body(request: Request) -> str:
    body = b""
    try:
        async for chunk in request.stream():
            if len(body := body + chunk) > _LONGEST_SECRET:
                return ""
    except ClientDisconnect:
        return ""
    return body.decode(errors="replace")


def _client(request: Request) -> str:
    return request.client.host if request.client else "an unknown address"


def _is_from_a_page_of_ours(request: Request) -> bool:
    """Browsers send Sec-Fetch-Site only over TLS and to localhost."""
    site = request.headers.get("sec-fetch-site", "same-origin")
    return site == "same-origin" and PAGE_HEADER in request.headers


def _sign_in_form() -> Response:
    return HTMLResponse(files(__package__).joinpath("sign-in.html").read_bytes(), 401, _CHALLENGE)


def _refusal(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status, _CHALLENGE if status == 401 else None)
