"""Marks for the tests of what not every operating system has."""

import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

IS_WINDOWS = sys.platform == "win32"
ELSEWHERE = "not on this system"  # CI allows no other skip


def not_on_windows(reason):
    return pytest.mark.skipif(IS_WINDOWS, reason=f"{ELSEWHERE}: {reason}")


def only_on_linux(reason):
    return pytest.mark.skipif(sys.platform != "linux", reason=f"{ELSEWHERE}: {reason}")


def skip_on_windows(reason):
    if IS_WINDOWS:
        pytest.skip(f"{ELSEWHERE}: {reason}")


only_posix = not_on_windows("it is about the paths of Linux and macOS")
only_windows = pytest.mark.skipif(not IS_WINDOWS, reason=f"{ELSEWHERE}: only Windows behaves so")
with_modes = not_on_windows("Windows has no owners and modes of this kind")
with_attributes = only_on_linux("only Linux sets extended attributes through Python")
with_links = not_on_windows("Wine makes no symbolic links, and Windows only with a privilege")
with_any_name = not_on_windows("Windows allows no file of such a name")
with_true_ctime = not_on_windows("on Windows a program can set a file's time of change")
with_signals = not_on_windows("Windows has no such signal")

APART = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP} if IS_WINDOWS else {}


def ask_to_stop(process):
    """It must have been started with APART."""
    process.send_signal(signal.CTRL_BREAK_EVENT if IS_WINDOWS else signal.SIGTERM)


def kill_with_children(process):
    try:
        everyone = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
    except psutil.Error:
        everyone = []
    for each in everyone if process.poll() is None else ():
        with suppress(psutil.Error):
            each.kill()
    process.wait()
