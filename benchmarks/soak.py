"""SIGKILL the daemon again and again while pictures arrive, then account for every file.

usage: soak.py FOLDER [KILLS]      (1,000 by default)

Each round brings exact and re-saved copies, a copy with its sidecar, and two pictures that
must stay: a retouched one and one with a caption. The kill comes at a random moment after
a random number of moves has begun. After that `clean` and `undo`, which move files in groups,
are killed a quarter as often while they work on a backup of 300 files.
"""

import hashlib
import importlib
import io
import json
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from common import dedupd, environment, pictures_in
from PIL import Image

from dedupd.daemon.cli import main as cli


def jpeg(image, quality, **options):
    image.save(file := io.BytesIO(), "JPEG", quality=quality, **options)
    return file.getvalue()


def arrivals(library, number, rng):
    """Names, their bytes, and whether they may move."""
    for n in range(3):
        yield f"exact{n}.jpg", rng.choice(library), True
    image = Image.open(io.BytesIO(rng.choice(library)))
    yield "resaved.jpg", jpeg(image, 75), True
    yield "pair.jpg", library[0], True
    yield "pair.xmp", b"rating 5", True
    yield "caption.jpg", jpeg(image, 75, comment=f"round {number}"), False
    for bit in range(16):  # a pattern that no other round has
        image.paste("white" if number >> bit & 1 else "black", (8 * bit, 8, 8 * bit + 8, 16))
    yield "retouched.jpg", jpeg(image, 90), False


def forked(env, *arguments):
    """Forked, because importing anew would take most of each round."""
    if pid := os.fork():
        return pid
    try:
        os.setpgid(0, 0)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        os.environ.clear()
        os.environ.update(env)
        os._exit(cli.main(list(arguments)))
    finally:
        os._exit(1)


def kill_commands(env, journal, backup, kills, rng):
    """Gives how many of the kills came inside a group of moves."""
    interrupted = 0
    for _ in range(kills):
        before = set(os.listdir(journal))
        is_mostly_there = sum(map(Path.exists, backup)) > len(backup) / 2
        command = ["clean", str(backup[0].parents[1])] if is_mostly_there else ["undo"]
        pid = forked(env, *command, "--yes")
        while not (has_ended := os.waitpid(pid, os.WNOHANG)[0]):
            if set(os.listdir(journal)) - before:
                break
            time.sleep(0.0005)
        if not has_ended:
            time.sleep(rng.uniform(0, 0.15))
            os.killpg(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
        interrupted += bool(os.listdir(journal))
    return interrupted


def main(folder, kills=1000):
    for module in (
        "daemon.cli.commands.run",
        "daemon.pipeline.watch.watcher",
        "index.match.ranking",
    ):
        importlib.import_module(f"dedupd.{module}")
    rng = random.Random(1)
    library = [
        jpeg(Image.open(p).convert("RGB").resize((256, 192)), 95) for p in pictures_in(folder)[:40]
    ]
    with tempfile.TemporaryDirectory() as scratch:
        root, state = Path(scratch, "pictures").resolve(), Path(scratch, "state")
        env, files, may_move = environment(state, settle_seconds=0, workers=1), {}, set()

        def put(path, data):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            files[path] = hashlib.sha256(data).digest()

        for number, data in enumerate(library):
            put(root / f"library/{number}.jpg", data)
        put(root / "library/0.xmp", b"rating 5")
        backup = [root / f"Backup/{number % 5}/{number}.jpg" for number in range(300)]
        for path in backup:
            put(path, rng.choice(library))
        may_move.update(backup)
        dedupd(env, "run", "--once", root)
        interrupted = 0
        for number in range(int(kills)):
            fresh = []
            for name, data, moves in arrivals(library, number, rng):
                put(path := root / f"inbox/{number}/{name}", data)
                fresh += [path] * moves
            may_move.update(fresh)
            pid = forked(env, "run")
            wanted, deadline = rng.randint(1, 3), time.monotonic() + 10
            while sum(not path.exists() for path in fresh) < wanted and time.monotonic() < deadline:
                time.sleep(0.0005)
            time.sleep(rng.uniform(0, 0.02))
            assert os.waitpid(pid, os.WNOHANG) == (0, 0), "the daemon ended by itself"
            os.killpg(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
            interrupted += bool(os.listdir(state / "journal"))
            if number % 10 == 9:  # or the pictures that stay would be decided anew for ever
                assert os.waitpid(forked(env, "run", "--once"), 0)[1] == 0
        dedupd(env, "run", "--once")
        in_groups = kill_commands(env, state / "journal", backup, int(kills) // 4, rng)
        dedupd(env, "clean", root / "Backup", "--yes")
        dedupd(env, "check")
        moved = {path for path in files if not path.exists()}
        logged = Counter()
        for event in map(json.loads, dedupd(env, "log", "--json").splitlines()):
            logged[Path(event["path"])] += {"quarantined": 1, "restored": -1}.get(event["event"], 0)
        dedupd(env, "restore", "--all")
        lost = [
            p
            for p in files
            if not p.exists() or hashlib.sha256(p.read_bytes()).digest() != files[p]
        ]
    wrong, mislogged = moved - may_move, sum(logged[path] != (path in moved) for path in files)
    print(f"{kills} kills, {interrupted} of them inside a move; {len(files)} files")
    print(f"{int(kills) // 4} kills of clean or undo, {in_groups} of them inside a group of moves")
    print(f"{len(moved & may_move)} of {len(may_move)} copies moved")
    print(f"{len(lost)} lost, {len(wrong)} moved wrongly, {mislogged} not logged exactly once")
    return bool(lost or wrong or mislogged)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
