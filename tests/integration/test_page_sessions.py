"""How long a browser stays signed in, asked of a real server."""

import time
from functools import partial

import pytest
from serving import Client, nginx, serving, with_nginx

from dedupd.daemon.system.clock import SYSTEM_CLOCK
from dedupd.daemon.web import attempts, auth
from dedupd.daemon.web.sessions import SESSION_SECONDS, TICKET_SECONDS, Secrets

ORIGIN = "http://nas"


@pytest.fixture(autouse=True)
def _indexed_and_quick(world, monkeypatch):
    world.once()
    monkeypatch.setattr(attempts, "PAUSE_SECONDS", 0)


@pytest.fixture
def wait(monkeypatch):
    """Call it to move the date on, for the sessions and tickets alone."""
    ahead = []
    clock = SYSTEM_CLOCK._replace(date=lambda: time.time() + sum(ahead))
    monkeypatch.setattr(auth, "Secrets", partial(Secrets, clock=clock))
    monkeypatch.setattr("serving.Secrets", partial(Secrets, clock=clock))
    return ahead.append


def sign_in(call, secret, origin=ORIGIN):
    """The reply, and the headers with which the page then asks."""
    headers = {"X-Dedupd-Page": "1", "Origin": origin}
    reply = call("POST", "/session", secret, headers)
    return reply, headers | {"Cookie": reply.headers.get("Set-Cookie", "").partition(";")[0]}


def status(call, headers):
    return call("POST", "/page/overview", None, headers).status


def test_a_ticket_works_once_and_for_an_hour(world, wait):
    with serving(world) as call:
        early, late = call.tickets.issue(), call.tickets.issue()
        wait(TICKET_SECONDS - 60)
        assert [sign_in(call, early)[0].status for _ in range(2)] == [200, 401]
        wait(61)
        assert sign_in(call, late)[0].status == 401


def test_a_session_outlasts_a_restart_but_not_a_week(world, wait):
    with serving(world) as call:
        _, headers = sign_in(call, call.token)
    [stored] = (world.state / "sessions").iterdir()
    assert headers["Cookie"].partition("=")[2] not in stored.name + stored.read_text("utf-8")
    wait(SESSION_SECONDS - 60)
    with serving(world) as call:
        assert status(call, headers) == 200
        wait(61)
        assert status(call, headers) == 401
        sign_in(call, call.token)
    assert not stored.exists()


def test_a_restart_brings_back_no_session_that_was_ended_or_whose_token_is_revoked(world):
    with serving(world) as call:
        (_, ended), (_, other) = sign_in(call, call.token), sign_in(call, call.token)
        call("DELETE", "/session", None, ended)
    with serving(world) as call:
        assert (status(call, ended), status(call, other)) == (401, 200)
    (world.state / "token").unlink()
    with serving(world) as call:
        assert status(call, other) == 401


def test_people_can_sign_in_where_no_session_can_be_stored(world):
    (world.state / "sessions").write_text("no folder")
    with serving(world) as call:
        assert status(call, sign_in(call, call.token)[1]) == 200
        assert status(call, sign_in(call, "wrong")[1]) == 401


@with_nginx
def test_behind_a_tls_proxy_the_cookie_is_secure_and_bound_to_that_origin(world):
    with serving(world) as direct:
        location = f"location /dedupd/ {{ proxy_pass http://127.0.0.1:{direct.port}/; }}"
        with nginx(world.base / "nginx", location) as proxy:
            call = Client(proxy.secure, direct.token, "/dedupd", proxy.certificate)
            assert call("GET", "/api/status").status == 200
            reply, headers = sign_in(call, call.token, f"https://127.0.0.1:{proxy.secure}")
            assert {"Secure", "HttpOnly"} <= set(reply.headers["Set-Cookie"].split("; "))
            assert status(call, headers) == 200
            assert status(call, headers | {"Origin": ORIGIN}) == 403
