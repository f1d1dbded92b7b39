"""How fast the page of `import --review` answers with 50,000 new pictures.

usage: import_page.py [PICTURES]

They are tiny real files. Half lie in one folder, and the others in folders of 100. Each request is
timed twice: at rest, and while the plan is made again after a tick. Then it is confirmed,
right after a tick.
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from common import DEDUPD, environment, seconds
from PIL import Image

ROUNDS, FILES_A_FOLDER = 9, 100


def make_drive(drive, pictures):
    dice = random.Random(1)
    for number in range(pictures):
        folder = drive / ("DCIM" if number % 2 else f"trips/{number // (2 * FILES_A_FOLDER)}")
        folder.mkdir(parents=True, exist_ok=True)
        Image.frombytes("L", (32, 32), dice.randbytes(1024)).save(folder / f"IMG_{number:05}.jpg")


def is_copying(now):
    assert now["stage"] != "choosing", now["notice"]
    return now["stage"] == "over" or now["progress"]["doing"] == "copying"


def measure(ask, server):
    longest = 0

    def wait(is_over=lambda now: not now["progress"]):
        nonlocal longest
        while True:
            start, now = time.perf_counter(), ask("")
            longest = max(longest, time.perf_counter() - start)
            if is_over(now):
                return
            time.sleep(0.4)

    def timed(name, *args):
        before = sum(server.cpu_times()[:2])
        took, used = seconds(wait, *args), sum(server.cpu_times()[:2]) - before
        print(f"{name}: {took:.0f} s, and {used:.0f} s of the server's processor time", flush=True)

    def tick(shown, ticked):
        plan = ask("/ticks", shown | {"ticked": ticked})["plan"]
        assert plan["can_go_ahead"]
        return plan

    timed("the first plan")
    print(f"new pictures: {ask('')['counts']['new']:,}")
    large, tree = ask("/lists/new")["folders"]
    last = f"/lists/new?folder={large['id']}&number=9999"
    item = ask(last)["items"][0]
    picture = {"id": item["file"]["id"], "as_shown": item["as_shown"]}
    lists = {
        "the state": lambda: ask(""),
        "the top folders": lambda: ask("/lists/new"),
        "a page of folders": lambda: ask(f"/lists/new?folder={tree['id']}"),
        "the last page of the large folder": lambda: ask(last),
        "the last page of every file": lambda: ask("/lists/files?number=9999"),
    }
    for when in ("at rest", "while planning"):
        for name, request in lists.items():
            median = statistics.median(seconds(request) for _ in range(ROUNDS))
            print(f"{name}, {when}: {median * 1000:.0f} ms", flush=True)
        if when == "at rest":
            for name, shown in {"half of all": large, "a picture": picture}.items():
                turns = [bool(turn % 2) for turn in range(2 * ROUNDS)]
                median = statistics.median(seconds(tick, shown, each) for each in turns)
                print(f"a tick of {name}, until it can be confirmed: {median * 1000:.0f} ms")
    timed("the plan in the background")
    ask("/confirm", {"version": tick(picture, False)["version"]})
    timed("confirming, until it copies", is_copying)
    timed("copying", lambda now: now["stage"] != "copying")
    timed("the verdict")
    print(ask("")["verdict"]["lines"][-1])
    print(f"the longest wait for the state: {longest:.1f} s")


def main(pictures=50_000):
    with tempfile.TemporaryDirectory() as name:
        drive, library, state = (Path(name, each) for each in ("drive", "library", "state"))
        make_drive(drive, int(pictures))
        command = [*DEDUPD, "import", drive, "--to", library, "--review", "--json"]
        with subprocess.Popen(command, env=environment(state), stdout=subprocess.PIPE) as process:
            try:
                address = urlsplit(json.loads(process.stdout.readline())["url"]).netloc
                token = (state / "token").read_text().strip()
                headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

                def ask(path, body=None):
                    with closing(HTTPConnection(address)) as connection:
                        method, data = ("POST", json.dumps(body)) if body else ("GET", None)
                        connection.request(method, "/page/import" + path, data, headers)
                        reply = connection.getresponse()
                        assert reply.status == 200, reply.read()
                        return json.load(reply)

                measure(ask, server := psutil.Process(process.pid))
                used, memory = sum(server.cpu_times()[:2]), server.memory_info().rss / 1e6
                print(f"the server: {used:.0f} s of processor time, and {memory:.0f} MB")
            finally:
                process.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
