"""How fast the review page's lists answer with 50,000 held files and 10,000 groups.

usage: review_page.py [HELD GROUPS]

The groups are pairs of real files that a real scan has indexed. The held records are copies of one
real move's, each with a path, a time and a size of its own.

A screen of thumbnails is the list of the quarantine and every picture that it names, from the
server's cache, on six connections as a browser opens them.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from common import DEDUPD, dedupd, environment, seconds
from PIL import Image

from dedupd.daemon.quarantine.record import new_id
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder

ROUNDS, FILES_A_FOLDER, CONNECTIONS = 9, 100, 6
GROUPS, FOLDERS = "groups/duplicates", "duplicates/folders"


def make_library(root, groups):
    dice = random.Random(1)
    for number in range(groups):
        name = f"{2000 + number % 25}/trip {number // FILES_A_FOLDER}/IMG_{number:05}.jpg"
        for top in ("Photos", "Backup"):
            (root / top / name).parent.mkdir(parents=True, exist_ok=True)
        Image.frombytes("L", (32, 32), dice.randbytes(1024)).save(root / "Photos" / name)
        (root / "Backup" / name).write_bytes((root / "Photos" / name).read_bytes())
    photo = Image.frombytes("RGB", (200, 150), dice.randbytes(90_000)).resize((1600, 1200))
    photo.save(keeper := root / "Photos/photo.jpg", quality=90)
    return keeper


def multiply_held(state_dir, root, number):
    dice = random.Random(2)
    with StateFolder(Settings(state_dir=str(state_dir))) as state, state.store.writing():
        [held] = state.held_table
        for turn in range(1, number):
            path = f"{root}/Downloads/{turn // FILES_A_FOLDER}/DSC_{dice.randrange(10**6):06}.jpg"
            lead = replace(held.lead, path=path, size=dice.randrange(10**7))
            state.held_table.put(
                replace(held, id=new_id(), time=held.time - 600 * (number - turn), parts=(lead,))
            )


def measure(ask, fetch, root):
    meanwhile, checking = [], []

    def read_all():
        while ask("quarantine")["reading"]:
            pass

    def check_keepers():
        while ask("overview")["troubles"] is None:
            checking.append(seconds(ask, "quarantine"))
            time.sleep(0.3)

    def screen():
        items = ask("quarantine")["items"]
        sides = {"file": 720, "keeper": 280}
        wanted = [f"pictures/{i[key]['id']}?side={n}" for i in items for key, n in sides.items()]
        with ThreadPoolExecutor(CONNECTIONS) as connections:
            list(connections.map(fetch, wanted))

    def find_all():
        while ask(GROUPS)["searching"]:
            meanwhile.append(seconds(ask, "quarantine"))
            time.sleep(0.3)

    print(f"{'quarantine, first answer':42}{seconds(ask, 'quarantine') * 1000:7.0f} ms")
    print(f"{'reading the whole quarantine':42}{seconds(read_all):7.1f} s")
    print(f"{'checking every keeper':42}{seconds(check_keepers):7.1f} s")
    print(f"{'finding the groups':42}{seconds(find_all):7.1f} s")
    cases = {"overview": ("overview", {}), "plan by folder": (FOLDERS, {})}
    cases["quarantine by folder"] = "quarantine/folders", {}
    for route, folder in (("quarantine", "Downloads"), (GROUPS, "Backup")):
        for name, asked in {
            "first page": {},
            "next page": {"window": {"after": ask(route)["until"]}},
            "last page": {"window": {"backwards": True}},
            "search": {"filter": {"search": f"{folder} 12"}},
            "folder": {"filter": {"folder": f"{root}/{folder}"}},
            "kind and date": {"filter": {"kind": "exact", "since": time.time() - 100 * 86400}},
            "reason": {"filter": {"reason": ask(route)["facets"]["reasons"][0]}},
            "by name": {"window": {"sort": "name"}},
            "by size": {"window": {"sort": "largest"}},
        }.items():
            cases[f"{route}, {name}"] = route, asked
    times = {"quarantine, while groups are found": meanwhile or [0]}
    times |= {"quarantine, while keepers are checked": checking or [0]}
    times |= {name: [] for name in cases}
    screen()
    times["a screen of cached thumbnails"] = [seconds(screen) for _ in range(ROUNDS)]
    for _ in range(ROUNDS):
        for name, (route, asked) in cases.items():
            times[name].append(seconds(ask, route, asked))
    # The first list after a change is the costly one.
    for route, verb in (("quarantine", "restore"), (GROUPS, "quarantine/duplicates")):
        first = ask(route)["items"][0]
        chosen = {"ids": [first.get("as_shown", first["id"])]}
        action = ask(f"plans/{verb}", chosen | {"selection": chosen})
        while action["stage"] != "over":
            action = ask(f"actions/{action['id']}", {"revision": 0})
        assert action["result"]["totals"], action
        times[f"{route}, after an action"] = [seconds(ask, route)]
        if route == "quarantine":  # a restore has the groups found anew
            while ask(GROUPS)["searching"]:
                time.sleep(0.3)
    times["plan by folder, after an action"] = [seconds(ask, FOLDERS)]
    print(f"{'':42} median   worst")
    for name, each in times.items():
        print(f"{name:42}{sorted(each)[len(each) // 2] * 1000:7.0f}{max(each) * 1000:8.0f} ms")


def main(held=50_000, groups=10_000):
    with tempfile.TemporaryDirectory() as scratch:
        root, state = Path(scratch, "library").resolve(), Path(scratch, "state")
        env, keeper = environment(state, settle_seconds=0), make_library(root, groups)
        dedupd(env, "run", "--once", root)
        (root / "arrival.jpg").write_bytes(keeper.read_bytes())
        dedupd(env, "run", "--once")
        multiply_held(state, root, held)
        with subprocess.Popen([*DEDUPD, "review"], env=env, stdout=subprocess.PIPE) as server:
            address = urlsplit(server.stdout.readline().decode()).netloc
            token = (state / "token").read_text().strip()
            headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

            def fetch(route, body=None):
                with closing(HTTPConnection(address)) as connection:
                    connection.request("POST" if body else "GET", f"/page/{route}", body, headers)
                    data = (reply := connection.getresponse()).read()
                assert reply.status == 200, data
                return data

            def ask(route, asked=None):
                answer = json.loads(fetch(route, json.dumps(asked or {})))
                assert answer.get("items") or not answer.get("all"), f"{asked} matches nothing"
                return answer

            try:
                measure(ask, fetch, root)
                print(f"{ask('quarantine')['all']:,} held, {ask(GROUPS)['all']:,} groups")
            finally:
                server.terminate()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:])) if len(sys.argv) in (1, 3) else sys.exit(__doc__)
