"""What videos cost: a first scan, verifying a minute of 1080p, and comparing two very large files.

usage: videos.py CLIP FOLDER [GIGABYTES]

CLIP is any real video of at least five seconds, with sound. The files are made from it in FOLDER,
and removed afterwards. Times are CPU seconds. It needs ffmpeg.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from dedupd.index.comparison import Candidate, Side
from dedupd.index.limits import Limits
from dedupd.index.media import kinds

SECONDS_LOOPED = 5


def ffmpeg(*arguments):
    """Its CPU seconds."""
    before = os.times()
    subprocess.run(["ffmpeg", "-v", "error", "-threads", "1", *map(str, arguments)], check=True)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def looped(clip, path, seconds, height, rate):
    """Only the first seconds of the picture are encoded."""
    short = path.with_suffix(".short.mp4")
    picture = "-vf", f"scale={height * 16 // 9}:{height},setsar=1,fps=30", "-pix_fmt", "yuv420p"
    coding = "-c:v", "libx264", "-preset", "veryfast", "-g", 30, "-b:v", rate
    ffmpeg("-i", clip, "-t", SECONDS_LOOPED, "-an", *picture, *coding, short)
    both = "-stream_loop", -1, "-i", short, "-stream_loop", -1, "-i", clip, "-t", seconds
    ffmpeg(*both, "-map", "0:v", "-map", "1:a:0", "-c:v", "copy", "-map_metadata", -1, path)
    return path


def retagged(path):
    ffmpeg("-i", path, "-c", "copy", "-metadata", "title=a", copy := path.with_suffix(".2.mp4"))
    return copy


def bytes_read():
    return int(Path("/proc/self/io").read_text().split()[1])


def measure(subject, other):
    limits, sides = Limits(), []
    for path in map(str, (subject, other)):
        bare = Side(path, kinds.read_file(path, (), limits=limits).fingerprint)
        start, before = time.process_time(), bytes_read()
        sides.append(Side(path, kinds.complete(bare, limits=limits).fingerprint))
        seconds, read = time.process_time() - start, bytes_read() - before
    size = sides[1].fingerprint.size
    start, subjects = time.process_time(), [(sides[0], Candidate(0, sides[1].fingerprint))]
    [(found, _)] = kinds.compare_each(subjects, sides[1], False, limits=limits)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    return (
        f"{size / 1e6:.0f} MB, fingerprinted from {read / size:.1%} of it in {seconds:.2f} s; "
        f"compared in {time.process_time() - start:.1f} s and {memory} MB: {found.reason}"
    )


def report(name, subject, other):
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        print(f"{name}: {fresh.submit(measure, subject, other).result()}", flush=True)


def main(clip, folder, gigabytes="4"):
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        minute = looped(clip, Path(scratch, "minute.mp4"), 60, 1080, "16M")
        chat = looped(clip, Path(scratch, "chat.mp4"), 60, 720, "2M")
        report("a minute of 1080p, retagged", minute, retagged(minute))
        report("a minute of 1080p, and a 720p re-encode", chat, minute)
        decodes = [ffmpeg("-i", path, "-f", "null", "-") for path in (minute, chat)]
        print("ffmpeg decodes them in {:.1f} s and {:.1f} s".format(*decodes), flush=True)
        if float(gigabytes):
            loops, large = (
                float(gigabytes) * 1e9 // minute.stat().st_size,
                Path(scratch, "large.mp4"),
            )
            ffmpeg("-stream_loop", int(loops), "-i", minute, "-c", "copy", large)
            report("a large file, retagged", large, retagged(large))


if __name__ == "__main__":
    main(*sys.argv[1:])
