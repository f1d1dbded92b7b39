"""Who may ask the web server for what."""

import asyncio
import socket
from urllib.parse import urlsplit

import pytest
from pictures import jpeg
from serving import Client, nginx, serving, with_nginx
from systems import has_mode

from dedupd.daemon.system.clock import Clock
from dedupd.daemon.web import attempts
from dedupd.daemon.web.sessions import SESSION_SECONDS, Secrets

PAGE = {"X-Dedupd-Page": "1"}


@pytest.fixture(autouse=True)
def _short_pause(monkeypatch):
    monkeypatch.setattr(attempts, "PAUSE_SECONDS", 0.001)


@pytest.fixture
def call(world):
    world.configure(
        http__inbox=world.root / "inbox",
        http__hosts=["https://Photos.example.com/"],
        http__base_path="kept/",
    )
    world.put("a.jpg", jpeg(0))
    world.once()
    with serving(world) as client:
        yield client


def sign_in(call, secret, **headers):
    """The headers of the page's later requests."""
    reply = call("POST", "/session", secret, PAGE | headers)
    assert reply.status == 200, reply.data
    return PAGE | headers | {"Cookie": reply.headers["Set-Cookie"].partition(";")[0]}


def test_the_printed_link_holds_no_token_and_signs_in_once(world, held):
    with world.review() as link:
        token, address = (world.state / "token").read_text("utf-8").strip(), urlsplit(link)
        assert token not in link
        assert not address.query
        call, ticket = Client(address.port, token), address.fragment.removeprefix("ticket=")
        assert Client(address.port, ticket)("GET", "/api/status").status == 401
        assert call("GET", "/", headers=sign_in(call, ticket)).status == 200
        assert call("POST", "/session", ticket, PAGE).status == 401
    assert world.output().count("a sign-in from 127.0.0.1 failed") == 2


def test_everything_needs_a_token_or_a_session(call):
    paths = ["/", "/static/main.js", "/api/status", "/metrics", "/openapi.json", "/page/overview"]
    paths += [f"/?token={call.token}", f"/api/status?token={call.token}", "/kept/page/overview"]
    paths += ["/static/base.css/../main.js"]
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer é"}):
        assert {call("GET", path, headers=headers).status for path in paths} == {401}
    for body in (b"", b"\xff", call.token + " " * 5000):
        assert call("POST", "/session", body, PAGE).status == 401
    for path in ("/page/pictures/..%2Ftoken", "/page/pictures/" + "0" * 32, "/static/../auth.py"):
        assert call("GET", path).status == 404
    assert "default-src 'self'" in call("GET", "/").headers["Content-Security-Policy"]


def test_each_session_is_its_own_and_ends_when_signed_out(call):
    cookie = call("POST", "/session", call.token + "\r\n", PAGE).headers["Set-Cookie"]
    assert "HttpOnly" in cookie
    assert f"Max-Age={SESSION_SECONDS}" in cookie
    assert call.token not in cookie
    first, second = sign_in(call, call.token), sign_in(call, call.token)
    assert "Max-Age=0" in call("DELETE", "/session", headers=first).headers["Set-Cookie"]
    assert [call("GET", "/", headers=each).status for each in (first, second)] == [401, 200]


@pytest.mark.parametrize("step", [+61, -61])
def test_a_secret_expires_even_if_the_clock_is_set_back(step):
    date = [1000.0]
    secrets = Secrets(60, Clock(date=lambda: date[0]))
    secret = secrets.issue()
    date[0] += 59
    assert secrets.find(secret)
    date[0] += step - 59
    assert not secrets.find(secret)
    assert not secrets.end(secret)


def test_another_site_changes_nothing(call):
    page = sign_in(call, call.token, Origin="http://nas:8765")
    assert call("POST", "/api/query", jpeg(1), page).status == 200
    for headers in (
        {"Cookie": page["Cookie"], "Origin": page["Origin"]},
        page | {"Sec-Fetch-Site": "same-site"},
        page | {"Origin": "http://nas:1"},
    ):
        assert call("POST", "/api/images?name=b.jpg", jpeg(1), headers).status == 403
    assert call("POST", "/session", call.token, {}).status == 403
    assert call.upload("b.jpg", jpeg(1)).status == 201


def test_a_browser_must_use_a_name_of_ours_and_a_token_may_use_any(call):
    ours = ["192.168.1.5:8765", "[fd00::1]:80", "localhost", "nas", "NAS.local.", "nas.home.arpa"]
    for host in (*ours, socket.gethostname(), "photos.example.com:443"):
        assert call("GET", "/", headers=sign_in(call, call.token, Host=host)).status == 200
    session = sign_in(call, call.token)
    for host in ("other.example", "127.0.0.1.other.example", "localhost.example.com", "[", ""):
        assert call("POST", "/session", call.token, PAGE | {"Host": host}).status == 403
        refused = call("GET", "/api/status", headers=session | {"Host": host})
        assert (refused.status, b"hosts = [" in refused.data) == (403, True)
    bearer = {"Authorization": f"Bearer {call.token}", "Host": "other.example"}
    assert call("GET", "/api/status", headers=bearer).status == 200


def test_a_lesser_token_can_only_read_or_only_upload(world, call):
    requests = [("GET", "/metrics"), ("GET", "/api/status"), ("POST", "/api/query", jpeg(1))]
    requests += [("POST", "/api/images?name=b.jpg", jpeg(1)), ("POST", "/page/overview")]
    for name, expected in {
        "token-read": [200, 200, 200, 403, 403],
        "token-upload": [403, 403, 403, 201, 403],
    }.items():
        assert has_mode((world.state / name), 0o600)
        lesser = Client(call.port, (world.state / name).read_text("utf-8").strip())
        assert [lesser(*request).status for request in requests] == expected
        assert name in lesser("POST", "/session", lesser.token, PAGE).json["detail"]


def test_failures_are_logged_without_flooding_the_log(world, call, caplog):
    for guess in ("first guess", "second guess", "third guess"):
        assert call("POST", "/session", guess, PAGE).status == 401
    assert [e["reason"] for e in world.events("warning")] == ["a sign-in from 127.0.0.1 failed"]
    assert caplog.text.count("a sign-in from 127.0.0.1 failed") == 3
    assert "guess" not in caplog.text


def test_guesses_side_by_side_wait_for_each_other_and_not_for_another_clients(monkeypatch):
    async def story():
        pauses, checked, slow = asyncio.Queue(), [], attempts.Attempts(lambda _: None)
        go_on = asyncio.Semaphore(0)

        async def pause(seconds):
            pauses.put_nowait(seconds)
            await go_on.acquire()

        monkeypatch.setattr(attempts.asyncio, "sleep", pause)
        guesses = asyncio.gather(*(slow.checked("a", lambda: checked.append(1)) for _ in range(3)))
        for number in (1, 2, 3):
            assert await pauses.get() > 0
            assert await slow.checked("b", lambda: True)
            assert len(checked) == number
            go_on.release()
        await guesses

    asyncio.run(story())


@with_nginx
@pytest.mark.parametrize("scheme", ["http", "https"])
def test_it_works_behind_nginx_at_the_top_and_under_a_sub_path(world, call, scheme):
    upstream = f"http://127.0.0.1:{call.port}"
    locations = f"""
        location / {{ proxy_pass {upstream}; }}
        location /stripped/ {{ proxy_pass {upstream}/; }}
        location /kept/ {{ proxy_pass {upstream}; proxy_set_header Host $host; }}
    """
    with nginx(world.base / "nginx", locations) as proxy:
        port, trust = (proxy.plain, None) if scheme == "http" else (proxy.secure, proxy.certificate)
        origin = {"Host": f"photos.example.com:{port}"}
        origin["Origin"] = f"{scheme}://{origin['Host']}"
        for seed, prefix in enumerate(("", "/stripped", "/kept"), 1):
            outside = Client(port, call.token, prefix, trust)
            cookie = outside("POST", "/session", call.token, PAGE | origin).headers["Set-Cookie"]
            assert ("Secure" in cookie, "Path" in cookie) == (scheme == "https", False)
            page = sign_in(outside, call.tickets.issue(), **origin)
            assert outside("GET", "/static/main.js", headers=page).status == 200
            assert outside("POST", "/api/images?name=b.jpg", jpeg(seed), page).status == 201
            assert outside("GET", "/metrics").status == 200
    assert "/kept/session" in proxy.log.read_text("utf-8")
    assert call.token not in proxy.log.read_text("utf-8")
