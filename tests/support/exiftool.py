"""ExifTool, kept running, as an oracle that shares no code with dedupd."""

import json
import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from systems import IS_WINE, needs

_COMMAND = ["exiftool", "-stay_open", "True", "-@"]


class ExifTool:
    def __init__(self, asks, next_line, folder):
        self._asks, self._next_line, self._folder = asks, next_line, folder

    def run(self, *arguments):
        words = (self._relative(each) if isinstance(each, Path) else each for each in arguments)
        self._asks.write("\n".join([*map(str, words), "-execute\n"]).encode())
        self._asks.flush()
        lines = iter(lambda: self._next_line().replace(b"\r\n", b"\n"), b"{ready}\n")
        return b"".join(line or pytest.fail("ExifTool has exited") for line in lines).decode()

    def _relative(self, path):
        return Path(os.path.relpath(path, self._folder)).as_posix()

    def tagged(self, data, *tags, suffix=".jpg"):
        (path := self._folder / f"file{suffix}").write_bytes(data)
        self.run("-m", "-overwrite_original", *tags, path)
        return path.read_bytes()

    def read(self, data, *options, suffix=".xmp"):
        (path := self._folder / f"file{suffix}").write_bytes(data)
        return json.loads(self.run("-j", "-G1", "-n", "-struct", *options, path))[0]


@contextmanager
def _through_pipes(folder):
    needs("exiftool")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*_COMMAND, "-"], cwd=folder, **pipes) as process:
        yield process.stdin, process.stdout.readline


@contextmanager
def _through_files(folder):
    """Wine can start the ExifTool of Linux, but shares no pipe with it."""
    with open(folder / "asks", "wb") as asks, open(folder / "answers", "w+b") as answers:
        script = f"timeout 7200 {' '.join(_COMMAND)} asks 2>/dev/null; echo {{gone}}"
        (folder / "run").write_bytes(f"exec >>answers; {script}".encode())
        subprocess.run(["start", "/d", folder, "/unix", "/bin/sh", "run"], check=True)

        def next_line():
            line, deadline = b"", time.monotonic() + 120
            while not (line := line + answers.readline()).endswith(b"\n"):
                assert time.monotonic() < deadline, "ExifTool does not answer"
                time.sleep(0.005)
            return b"" if line == b"{gone}\n" else line

        yield asks, next_line


@contextmanager
def running(folder):
    with (_through_files if IS_WINE else _through_pipes)(folder) as (asks, next_line):
        try:
            yield ExifTool(asks, next_line, folder)
        finally:
            asks.write(b"-stay_open\nFalse\n")
