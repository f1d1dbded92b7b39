"""How fast the review page's lists answer with 50,000 held files.

usage: review_page.py FOLDER      (the records are copies of one real move's)
"""

import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from common import DEDUPD, dedupd, environment, fill, medians, pictures_in

from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder

HELD = 50_000


def main(folder):
    with tempfile.TemporaryDirectory() as scratch:
        root, state = fill(Path(scratch, "photos"), pictures_in(folder), 1), Path(scratch, "state")
        env, [keeper] = environment(state, settle_seconds=0), root.iterdir()
        dedupd(env, "run", "--once", root)
        shutil.copy(keeper, keeper.with_stem("copy"))
        dedupd(env, "run", "--once")
        with StateFolder(Settings(state_dir=str(state))) as workspace, workspace.store.writing():
            [held] = workspace.held_table
            for number in range(1, HELD):
                workspace.held_table.put(replace(held, id=f"{number:016x}"))
        with subprocess.Popen(
            [*DEDUPD, "review"], env=env, stdout=subprocess.PIPE, text=True
        ) as server:
            link = urlsplit(server.stdout.readline().strip())
            connection = HTTPConnection(link.netloc)
            token = (state / "token").read_text().strip()

            def get(path):
                connection.request("GET", path, headers={"Authorization": f"Bearer {token}"})
                reply = connection.getresponse()
                assert reply.status == 200
                reply.read()

            paths = "/page/overview", "/page/quarantine", "/page/quarantine?page=9999"
            try:
                for path, took in medians(15, **{p: lambda p=p: get(p) for p in paths}).items():
                    print(f"{path:30}{took * 1000:6.1f} ms")
            finally:
                server.terminate()


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
