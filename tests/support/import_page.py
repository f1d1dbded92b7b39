"""A real `dedupd import --review`, asked as its page asks, and a drive with a little of all."""

import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

from commands import drive
from serving import Client
from systems import APART, ask_to_stop
from tagged import picture, takeout
from world import wait_until

LIBRARY = {"Old/known.jpg": picture(0), "Old/poor.jpg": picture(1, small=True)}
DRIVE = {
    "Misc/known.jpg": picture(0),
    "Misc/poor.jpg": picture(1),
    "Trip/a.jpg": picture(2, taken="2011:05:06 10:00:00"),
    "Trip/b.jpg": picture(3, taken="2011:05:06 11:00:00"),
    "Trip/Day/c.jpg": picture(4),
    "Home/d.jpg": picture(5),
    "Home/secret.jpg": picture(6),
    "Home/secret.jpg.json": takeout("", title="secret.jpg", inLockedFolder=True),
}


def old_drive(world, **more):
    return drive(world, LIBRARY, DRIVE | more)


def named(item):
    return {"id": item["file"]["id"], "as_shown": item["as_shown"]}


class ImportPage:
    def __init__(self, world, process):
        self.process, self.link = process, process.stdout.readline().strip()
        assert self.link.startswith("http://127.0.0.1:"), world.output()
        self.call = Client(urlsplit(self.link).port, (world.state / "token").read_text().strip())

    def settled(self):
        states = []
        wait_until(lambda: states.append(self.now()) or not states[-1]["progress"])
        return states[-1]

    def now(self):
        return self.call("GET", "/page/import").json

    def post(self, path, status=200, **body):
        reply = self.call("POST", f"/page/import/{path}", body)
        assert reply.status == status, reply.data
        return self.settled()

    def list(self, name, folder=""):
        return self.call("GET", f"/page/import/lists/{name}?folder={folder}").json

    def items(self, name="new", folder=""):
        """By their names, those of subfolders too."""
        page = self.list(name, folder)
        found = {item["file"]["name"]: item for item in page["items"]}
        for each in page.get("folders", ()):
            found |= self.items(name, each["id"])
        return found

    def tick(self, name, ticked, within="new"):
        return self.tick_item(self.items(within)[name], ticked)

    def tick_item(self, item, ticked, status=200):
        return self.post("ticks", status, **named(item), ticked=ticked)

    def picture(self, card):
        return self.call("GET", f"/page/pictures/{card['id']}?side=100")

    def confirm(self):
        return self.post("confirm", version=self.settled()["plan"]["version"])

    def undo(self):
        version = self.call("POST", "/page/import/undo/plan").json["version"]
        return self.post("undo", version=version)


@contextmanager
def reviewing(world, *args, code=None):
    """Afterwards its `said` has what the terminal showed."""
    command = world.command("import", *args, "--review")
    with open(world.base / "daemon.out", "ab") as errors:
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=errors, encoding="utf-8", **APART
        )
    try:
        page = ImportPage(world, process)
        assert not page.settled()["problem"]
        yield page
        if process.poll() is None:
            ask_to_stop(process)
        page.said = process.communicate(timeout=60)[0]
        assert process.returncode in ((0, 1) if code is None else (code,)), world.output()
        assert "Traceback" not in world.output(), world.output()
    finally:
        process.kill()
        process.wait()
        process.stdout.close()


def is_called_safe(now, source):
    lines = now["verdict"]["lines"] if now["verdict"] else []
    return any(line.startswith(f"It is safe to wipe {source}:") for line in lines)
