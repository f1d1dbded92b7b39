"""ExifTool, kept running, as an oracle that shares no code with dedupd."""

import json
import shutil
import subprocess
from contextlib import contextmanager

import pytest


class ExifTool:
    def __init__(self, process, folder):
        self._process, self._folder = process, folder

    def run(self, *arguments):
        self._process.stdin.write("\n".join([*map(str, arguments), "-execute\n"]).encode())
        self._process.stdin.flush()
        lines = iter(self._process.stdout.readline, b"{ready}\n")
        return b"".join(line or pytest.fail("ExifTool has exited") for line in lines).decode()

    def tagged(self, data, *tags, suffix=".jpg"):
        (path := self._folder / f"file{suffix}").write_bytes(data)
        self.run("-m", "-overwrite_original", *tags, path)
        return path.read_bytes()

    def read(self, data, *options, suffix=".xmp"):
        (path := self._folder / f"file{suffix}").write_bytes(data)
        return json.loads(self.run("-j", "-G1", "-n", "-struct", *options, path))[0]


@contextmanager
def running(folder):
    if not shutil.which("exiftool"):
        pytest.skip("ExifTool is not installed")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    command = ["exiftool", "-stay_open", "True", "-@", "-"]
    with subprocess.Popen(command, cwd=folder, **pipes) as process:
        try:
            yield ExifTool(process, folder)
        finally:
            process.stdin.write(b"-stay_open\nFalse\n")
