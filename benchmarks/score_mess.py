"""Run the one command on a mess from mess.py, and score the library that it leaves.

usage: score_mess.py MESS

It works on a copy of the library, and reads the facts with ExifTool, as a gallery would. It exits 1
if a target is missed.
"""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from common import dedupd, environment

LEAST_BYTES_GONE, LEAST_FACTS = 0.97, 0.95
SOURCES = "laptop", "usb", "takeout-001.zip", "takeout-002.tgz"


def words_by_file(library):
    """What ExifTool finds in each picture and in its XMP sidecar."""
    command = [
        "exiftool",
        "-j",
        "-a",
        "-G4",
        "-q",
        "-r",
        "-XMP:all",
        "-IPTC:all",
        "--ext",
        "json",
        library,
    ]
    found = defaultdict(str)
    for tags in json.loads(subprocess.run(command, capture_output=True).stdout):
        found[tags.pop("SourceFile").removesuffix(".xmp")] += json.dumps(tags)
    return found


def score(truth, library):
    by_digest = defaultdict(list)
    for path in library.rglob("*"):
        if path.is_file() and ".dedupd" not in str(path):
            by_digest[hashlib.sha256(path.read_bytes()).hexdigest()].append(path)
    words, counts, kept_bytes = words_by_file(library), defaultdict(int), 0
    for scene in truth["scenes"]:
        files = {
            k: [p for d in set(scene[k]) for p in by_digest[d]]
            for k in ("best", "poorer", "damaged")
        }
        paths = [path for each in files.values() for path in each]
        said = "".join(words[str(path)] for path in paths)
        own = {*scene["facts"], *scene["albums"]}
        counts["lost"] += not files["best"]
        counts["damaged"] += len(files["damaged"])
        counts["facts"] += len(own)
        counts["found"] += sum(fact in said for fact in own)
        counts["misplaced"] += len(set(re.findall(r"fact-\w+|Albums/[\w ]+", said)) - own)
        kept_bytes += sum(sorted(path.stat().st_size for path in paths)[:-1])
        if len(paths) > 1 or not all(fact in said for fact in own):
            print(
                "   ",
                *(path.relative_to(library) for path in paths),
                {f for f in own if f not in said},
            )
    redundant = truth["bytes"] - sum(scene["size"] for scene in truth["scenes"])
    return counts, 1 - kept_bytes / redundant


def main(mess):
    mess = Path(mess)
    with tempfile.TemporaryDirectory() as scratch:
        library = shutil.copytree(mess / "library", Path(scratch, "Pictures"))
        env, start = environment(Path(scratch, "state")), time.perf_counter()
        command = (
            "import",
            *(mess / each for each in SOURCES),
            "--to",
            library,
            "--merge",
            "--likely",
        )
        print(dedupd(env, *command, "--yes").splitlines()[-1])
        seconds = time.perf_counter() - start
        is_finished = "nothing to copy" in dedupd(env, *command)
        counts, gone = score(json.loads((mess / "truth.json").read_text()), library)
    print(
        f"{counts['lost']} lost, {gone:.1%} of the redundant bytes gone, {counts['found']} of "
        f"{counts['facts']} facts beside their picture, {counts['misplaced']} beside another, "
        f"{counts['damaged']} damaged files left, {seconds:.0f} s; "
        f"a second run would change {'nothing' if is_finished else 'more'}"
    )
    is_sound = is_finished and not (counts["lost"] or counts["misplaced"] or counts["damaged"])
    has_facts = counts["found"] >= LEAST_FACTS * counts["facts"]
    return 0 if is_sound and has_facts and gone >= LEAST_BYTES_GONE else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 2 else __doc__)
