"""Who may ask: the bearer of the token, or the browser that was sent a link with it."""

import hashlib
import hmac
from importlib.resources import files
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# No other site can set a header without asking first, and nothing here ever says yes.
PAGE_HEADER = "x-dedupd-page"
_POLICY = "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; frame-ancestors 'none'"
_HEADERS = {
    "content-security-policy": _POLICY + "; form-action 'self'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


def _equal(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.strip().encode(errors="replace"), secret.encode())


class Access:
    def __init__(self, app: ASGIApp, token: str, tickets: set[str]) -> None:
        """A ticket stands in for the token once, where other users could see the link."""
        self._app, self._token, self._tickets = app, token, tickets
        # Browsers send a cookie to every port of a host, so it is not the token itself.
        self._session = hmac.new(token.encode(), b"session", hashlib.sha256).hexdigest()
        self._cookie = "dedupd-" + hashlib.sha256(self._session.encode()).hexdigest()[:8]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await (self._intercept(Request(scope)) or self._app)(scope, receive, send_guarded)

    def _intercept(self, request: Request) -> Response | None:
        is_page = request.method == "GET" and request.scope["path"] == "/"
        if is_page and self._admits(request.query_params.get("token", "")):
            response = RedirectResponse("./", 303)
            secure = request.headers.get("x-forwarded-proto") == "https"
            response.set_cookie(
                self._cookie, self._session, httponly=True, samesite="lax", secure=secure
            )
            return response
        if "authorization" in request.headers:
            scheme, _, given = request.headers["authorization"].partition(" ")
            if scheme.lower() == "bearer":
                return None if _equal(given, self._token) else _refusal(is_page)
        if not _equal(request.cookies.get(self._cookie, ""), self._session):
            return _refusal(is_page)
        if request.method not in ("GET", "HEAD") and not _is_from_our_page(request):
            return JSONResponse(
                {"detail": "a request from another site cannot change anything"}, 403
            )
        return None

    def _admits(self, given: str) -> bool:
        ticket = next((ticket for ticket in self._tickets if _equal(given, ticket)), None)
        self._tickets.discard(ticket or "")
        return bool(ticket) or _equal(given, self._token)


def _is_from_our_page(request: Request) -> bool:
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        ours = site == "same-origin"
    else:
        ours = "origin" not in headers or urlsplit(headers["origin"]).netloc == headers.get("host")
    return ours and PAGE_HEADER in headers


def _refusal(is_page: bool) -> Response:
    headers = {"www-authenticate": "Bearer"}
    if is_page:
        headers["content-security-policy"] = _POLICY + "; style-src 'unsafe-inline'"
        page = files(__package__).joinpath("locked.html").read_bytes()
        return HTMLResponse(page, 401, headers)
    detail = "send the token from the state folder as `Authorization: Bearer TOKEN`"
    return JSONResponse({"detail": detail}, 401, headers)
