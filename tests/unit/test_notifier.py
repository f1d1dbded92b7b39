"""When the notifier sends what, on a clock that the test moves."""

from types import SimpleNamespace

import pytest
from clocks import FakeClock

from dedupd.daemon.event_log import event
from dedupd.daemon.notifications.notifier import Notifier
from dedupd.daemon.settings import Settings, load
from dedupd.index.errors import DedupdError

SECRET = "hunter2"


class Scene:
    def __init__(self, stays=True, **settings):
        self.clock, self.sent, self.warnings, self.code = FakeClock(), [], [], 0
        self.notifier = Notifier(Settings(**settings), stays, self.clock, self.warn, self.send)

    def warn(self, reason):
        self.warnings.append(reason)
        self.notifier.hear(event("warning", "/state", reason=reason))

    def send(self, target, message):
        self.sent += [message] if message else []
        code = self.code if message else 0
        return SimpleNamespace(poll=lambda: code, wait=lambda _: code)

    def hold(self, name, by="daemon"):
        self.notifier.hear(
            event("quarantined", f"/new/{name}", keeper="/old/a.jpg", id=name, by=by)
        )

    def wait(self, seconds, busy=False):
        """The titles of what is sent meanwhile."""
        before = len(self.sent)
        for _ in range(seconds):
            self.clock.advance(1)
            self.notifier.poll(busy)
        return [message.title.removeprefix("dedupd ") for message in self.sent[before:]]


@pytest.fixture
def desktop(monkeypatch):
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", "never used")


@pytest.fixture
def nas():
    return Scene(notify=[f"json://{SECRET}@host"], notify_desktop=False)


def test_a_slow_burst_gives_one_message_that_names_a_few(desktop):
    scene = Scene()
    for number in range(50):
        scene.hold(f"{number}.jpg")
        assert not scene.wait(5, busy=True)
    assert scene.wait(60) == ["quarantined 50 duplicates"]
    *named, more, remedy, _ = scene.sent[0].body.splitlines()
    assert named == [f"/new/{n}.jpg is a copy of /old/a.jpg, which stays" for n in range(3)]
    assert ("47 more" in more, "dedupd restore" in remedy) == (True, True)


def test_a_name_cannot_start_a_line(desktop):
    scene = Scene()
    scene.notifier.hear(event("quarantined", "/a\nb\udcff", keeper="/k", id="1f", by="daemon"))
    scene.wait(5)
    assert scene.sent[0].body.splitlines() == [
        "/a\\nb\\xff is a copy of /k, which stays",
        "Nothing was deleted. To get it back: dedupd restore 1f",
        "If you put copies there on purpose: dedupd keep FOLDER",
    ]


@pytest.mark.parametrize(
    ("how", "by"),
    [({"stays": False}, "daemon"), ({"notify_desktop": False}, "daemon"), ({}, "user")],
)
def test_nothing_pops_up_unasked(desktop, how, by):
    scene = Scene(**how)
    scene.hold("a.jpg", by)
    scene.wait(60)
    scene.notifier.close()
    assert not scene.sent


def test_digests_are_an_hour_apart_and_trouble_does_not_wait_for_them(nas):
    nas.hold("a.jpg")
    assert nas.wait(5) == ["quarantined 1 duplicate"]
    for name in ("b.jpg", "c.jpg"):
        nas.hold(name)
        nas.notifier.hear(event("offline", "/drive", reason="it is missing"))
        assert nas.wait(30, busy=True) == (["needs attention"] if name == "b.jpg" else [])
    assert (nas.wait(3500), nas.wait(100)) == ([], ["quarantined 2 duplicates"])
    nas.hold("d.jpg")
    nas.notifier.close()
    assert "d.jpg" in nas.sent[-1].body


def test_a_url_that_fails_is_logged_once_without_its_secret_and_loses_nothing(nas):
    nas.code = 1
    nas.hold("a.jpg")
    assert nas.wait(400) == ["quarantined 1 duplicate"] * 3
    assert nas.warnings == ["URL 1 of `notify` cannot be reached"]
    nas.code = 0
    nas.hold("b.jpg")
    assert nas.wait(4000) == ["quarantined 2 duplicates"]


@pytest.mark.parametrize(
    "text",
    [
        f'notify = [["json://{SECRET}"]]',
        f"notify = '[\"json://{SECRET}'",
        f'notfy = ["json://{SECRET}"]',
        f'[notify]\nurl = "json://{SECRET}"',
        f'[match]\nnotify = ["json://{SECRET}"]',
        f"notify = [json://{SECRET}]",
    ],
)
def test_no_settings_error_quotes_a_url(tmp_path, text):
    (tmp_path / "config.toml").write_text(text)
    with pytest.raises(DedupdError) as raised:
        load(str(tmp_path / "config.toml"))
    assert SECRET not in str(raised.value)


@pytest.mark.parametrize("value", [f"json://{SECRET}", f'["json://{SECRET}"]'])
def test_the_environment_gives_one_url_or_a_list(monkeypatch, value):
    monkeypatch.setenv("DEDUPD_NOTIFY", value)
    settings = load()
    assert [url.get_secret_value() for url in settings.notify] == [f"json://{SECRET}"]
    assert SECRET not in repr(settings)
