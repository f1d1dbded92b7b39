"""A real daemon's messages, to a session bus and a server that the test starts."""

import json
import os
import queue
import shutil
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from pictures import jpeg
from world import wait_until

SECRET = "hunter2"
NAME = "<b>a & @everyone.jpg"
BUS = """<busconfig><listen>unix:path={}</listen><policy context="default">
<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>"""


@pytest.fixture
def server(monkeypatch):
    """Its URL, and what is posted to it. A path that ends in /hangs is answered only at the end."""
    pytest.importorskip("apprise")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    posted, ending = queue.Queue(), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path.endswith("/hangs"):
                ending.wait()
            else:
                posted.put(message)
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listening:
        threading.Thread(target=listening.serve_forever, args=[0.05]).start()
        yield f"json://127.0.0.1:{listening.server_port}/{SECRET}", posted
        ending.set()
        listening.shutdown()


@pytest.fixture
def desktop(tmp_path_factory):
    """The address of a bus, and a function that waits for the next notification on it."""
    if not shutil.which("dbus-daemon"):
        pytest.skip("needs dbus-daemon")
    from jeepney import MessageType, message_bus, new_method_return
    from jeepney.io.blocking import open_dbus_connection

    def next_shown():
        while True:
            call = connection.receive(timeout=60)
            if call.header.message_type is not MessageType.method_call:
                continue
            if call.body:
                connection.send(new_method_return(call, "u", (1,)))
                return call.body[3:5]
            connection.send(new_method_return(call, "as", (["body", "body-markup"],)))

    config = tmp_path_factory.mktemp("bus") / "config"
    config.write_text(BUS.format(config.with_name("s")))
    command = ["dbus-daemon", f"--config-file={config}", "--print-address"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as bus:
        try:
            address = bus.stdout.readline().strip()
            with open_dbus_connection(address) as connection:
                connection.send_and_get_reply(
                    message_bus.RequestName("org.freedesktop.Notifications")
                )
                yield address, next_shown
        finally:
            bus.terminate()


def test_the_desktop_and_a_server_are_told_while_another_server_hangs(world, desktop, server):
    (address, next_shown), (url, posted) = desktop, server
    world.configure(notify=[f"{url}/hangs", url, f"nonsense://{SECRET}"], notify_desktop=True)
    keeper = world.put("a.jpg", jpeg(0))
    with world.daemon(env={"DBUS_SESSION_BUS_ADDRESS": address}):
        for name in (NAME, "b.jpg"):
            world.put(name, jpeg(0))
        (title, body), digest = next_shown(), posted.get(timeout=60)
        assert title == digest["title"] == "dedupd quarantined 2 duplicates"
        assert f"/&lt;b&gt;a &amp; @everyone.jpg is a copy of {keeper}" in body
        assert f"/<b>a & @\u200beveryone.jpg is a copy of {keeper}" in digest["message"]
        assert "dedupd restore" in body
        later = world.put("c.jpg", jpeg(0))
        wait_until(lambda: not later.exists() and world.events("warning"))
        status = world.cli("status", "--json").out
    assert ["URL 3" in event["reason"] for event in world.events("warning")] == [True]
    assert SECRET not in status + world.output() + (world.state / "events.jsonl").read_text()


def test_a_single_run_tells_its_urls_of_trouble_and_nothing_else(world, server):
    url, posted = server
    world.configure(notify=[url])
    world.put("a.jpg", jpeg(0))
    world.cli("run", "--once", world.root)
    world.root.rename(world.base / "away")
    world.cli("run", "--once", "--dry-run")
    world.cli("run", "--once")
    trouble = posted.get(timeout=60)
    assert (trouble["type"], f"{world.root} is offline" in trouble["message"]) == ("warning", True)
    assert posted.empty()


def test_the_daemon_scrubs_at_the_lowest_priority_and_tells_of_damage(world, server):
    url, posted = server
    world.configure(notify=[url], scrub_days=30)
    cut, _ = world.put("cut.jpg", jpeg(0)[:9000]), world.put("whole.jpg", jpeg(1))
    with world.daemon() as daemon:
        children = Path(f"/proc/{daemon.pid}/task/{daemon.pid}/children")
        wait_until(lambda: os.SCHED_IDLE in policies_of(children.read_text().split()), 200)
        message = posted.get(timeout=200)
        with world.open_state() as state:
            wait_until(lambda: not state.scrub.due(since=0.5), 200)
    assert message["title"] == "dedupd found 1 damaged file"
    assert f"{cut} is damaged: it is cut short" in message["message"]
    assert [event["path"] for event in world.events("damaged")] == [str(cut)]


def policies_of(processes):
    for process in processes:
        with suppress(ProcessLookupError):
            yield os.sched_getscheduler(int(process))
