"""Plan the import of a library of Apple Photos, at several sizes.

Usage: python benchmarks/photos_library.py 5000 50000
Each picture is a small generated JPEG with a caption, a keyword and an album.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import environment

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from exports import NOON_OF_2015, photos_library
from pictures import encode, photo, put


def asset(number):
    said = {"caption": f"Picture {number}", "keyword": "lake", "album": f"Album {number % 200}"}
    return said | {"time": NOON_OF_2015 + 3000 * number, "data": encode(photo(number, (96, 72)))}


def main():
    for count in map(int, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as scratch:
            top = Path(scratch)
            for name, data in photos_library({n: asset(n) for n in range(count)}).items():
                put(top / "mac" / name, data)
            command = [sys.executable, "-m", "dedupd", "import", top / "mac", "--to", top / "new"]
            start, quiet = time.monotonic(), subprocess.DEVNULL
            env = environment(top / "state")
            process = subprocess.Popen(command, env=env, stdin=quiet, stdout=quiet, stderr=quiet)
            _, status, usage = os.wait4(process.pid, 0)
            assert os.waitstatus_to_exitcode(status) == 1, "it should have asked"
            print(
                f"{count:,} pictures: {time.monotonic() - start:.0f} s, {usage.ru_maxrss >> 10} MB"
            )


if __name__ == "__main__":
    main()
