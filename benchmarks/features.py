"""Time every feature through each interface, at two sizes, to show how each one grows.

usage: features.py [SMALL LARGE]      (1000 10000 files)

The files are those of library_size.py: small pictures, so that dedupd and not the decoder is timed.
There is also one two-second video for every 200 files, with a remuxed and a re-encoded copy. Memory
is the main process's largest heap. review_page.py times the page. It needs ffmpeg.
"""

import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

from common import daemon, environment, seconds, status
from library_size import build, measured

from dedupd.index import Index


def make_videos(folder, count):
    folder.mkdir()
    for number in range(count):
        scene = f"gradients=s=320x240:d=2:seed={number}:speed=0.1:n=8,noise=alls=12:allf=t"
        a, quiet = folder / f"{number}.mp4", ["ffmpeg", "-v", "error"]
        subprocess.run([*quiet, "-f", "lavfi", "-i", scene, "-preset", "ultrafast", a], check=True)
        remuxed = "-c", "copy", "-movflags", "faststart", folder / f"remuxed {number}.mp4"
        smaller = "-s", "240x180", "-preset", "ultrafast", folder / f"small {number}.mp4"
        subprocess.run([*quiet, "-i", a, *remuxed, *smaller], check=True)


def at_the_terminal(base, files):
    root, env = base / "files", environment(base / "state")
    drive = shutil.copytree(root / "Backup", base / "drive")
    zipped, packed = (shutil.make_archive(drive, kind, drive) for kind in ("zip", "gztar"))
    make_videos(base / "videos", files // 200)
    commands = {
        "first scan": ("run", "--once", root),
        "scan, with nothing changed": ("run", "--once"),
        "status": ("status",),
        "query": ("query", drive / "0/0/IMG_1.jpg"),
        "groups": ("groups",),
        "missing, of a folder": ("missing", drive),
        "missing, of a zip": ("missing", zipped),
        "missing, of a tgz": ("missing", packed),
        "damaged --scrub": ("damaged", "--scrub"),
        "damaged": ("damaged",),
        "clean --merge": ("clean", "--merge", "--yes"),
        "undo": ("undo", "--yes"),
        "clean": ("clean", "--yes"),
        "quarantine": ("quarantine",),
        "check": ("check",),
        "log": ("log",),
        "purge": ("purge", "--older-than", "0s", "--yes"),
    }
    for name, args in commands.items():
        yield name, *measured(env, *args)[:2]
    for name, source in (("a folder", drive), ("a tgz", packed)):
        to = base / f"from {name}"
        args = "import", source, "--to", to, "--merge", "--yes"
        yield f"import --merge, of {name}", *measured(environment(f"{to} state"), *args)[:2]
    env = environment(base / "video state")
    yield "first scan of videos", *measured(env, "run", "--once", base / "videos")[:2]
    yield "groups --likely, of videos", *measured(env, "groups", "--likely")[:2]


def wait_for(condition):
    while True:
        with suppress(OSError):
            if condition():
                return
        time.sleep(0.2)


def in_the_daemon(base, files):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    env = environment(base / "state", settle_seconds=0, http__listen=address)
    pictures = sorted((base / "drive").rglob("*.jpg"))[: files // 10]

    def ask(path, data=None):
        token = {"Authorization": f"Bearer {(base / 'state/token').read_text().strip()}"}
        request = urllib.request.Request(f"http://{address}{path}", data, token)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
            return answer.read()

    def arrive():
        (inbox := base / "files/Inbox").mkdir()
        for path in pictures:
            shutil.copy(path, inbox)
        wait_for(lambda: (now := status(env))["quarantined"] and not now["pending"])

    def query():
        for path in pictures[:100]:
            ask("/api/query", path.read_bytes())

    with daemon(env):
        wait_for(lambda: ask("/api/query", pictures[1].read_bytes()) and not status(env)["pending"])
        yield "API: 100 queries", seconds(query), 0
        yield "API: 100 of status", seconds(lambda: [ask("/api/status") for _ in range(100)]), 0
        yield "daemon: a tenth as many copies arrive", seconds(arrive), 0


def in_python(base, files):
    pictures = sorted((base / "drive").rglob("*.jpg"))[: files // 5]
    with Index(base / "own index") as index:
        yield "Python: add a fifth of the files", seconds(lambda: [*map(index.add, pictures)]), 0
        yield "Python: 100 queries", seconds(lambda: [*map(index.query, pictures[:100])]), 0


def timed(files):
    with tempfile.TemporaryDirectory() as scratch:
        build(Path(scratch, "files"), files)
        ways = at_the_terminal, in_the_daemon, in_python
        return {name: rest for way in ways for name, *rest in way(Path(scratch), files)}


def main(small=1000, large=10_000):
    few, many = timed(small), timed(large)
    print(f"| | {small:,} files | {large:,} files | times |\n|---|---|---|---|")
    for name in few:
        cells = (f"{s:.1f} s" + (f", {mb} MB" if mb else "") for s, mb in (few[name], many[name]))
        print(f"| {name} | {' | '.join(cells)} | {many[name][0] / few[name][0]:.1f} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
