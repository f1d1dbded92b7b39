"""Marks for the tests of what not every operating system has."""

import ctypes
import os
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from dedupd.daemon.system.attributes import can_have_attributes

IS_WINDOWS = sys.platform == "win32"
IS_WINE = IS_WINDOWS and hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")
IS_ROOT = not IS_WINDOWS and os.geteuid() == 0
ELSEWHERE = "not on this system"  # CI allows no other skip
NOT_TEXT = "\udce9" if sys.platform == "linux" else "e"  # the others allow no such letter in a name


def not_on_windows(reason):
    return pytest.mark.skipif(IS_WINDOWS, reason=f"{ELSEWHERE}: {reason}")


def only_on_linux(reason):
    return pytest.mark.skipif(sys.platform != "linux", reason=f"{ELSEWHERE}: {reason}")


def skip_here(reason):
    __tracebackhide__ = True
    pytest.skip(f"{ELSEWHERE}: {reason}")


def skip_on_windows(reason):
    __tracebackhide__ = True
    if IS_WINDOWS:
        skip_here(reason)


def lacking(program):
    """CI installs these on Linux alone."""
    reason = f"{program} is not installed"
    return reason if sys.platform == "linux" else f"{ELSEWHERE}: {reason}"


def needs(program):
    __tracebackhide__ = True
    if not shutil.which(program):
        pytest.skip(lacking(program))


def needs_attributes(path):
    __tracebackhide__ = True
    if sys.platform != "linux" and not can_have_attributes(str(path)):
        skip_here("this disk has no streams, and none under Wine has")


def as_root(test):
    if IS_WINDOWS:
        return with_modes(test)
    return pytest.mark.skipif(not IS_ROOT, reason="changing owners needs root")(test)


only_posix = not_on_windows("it is about the paths of Linux and macOS")
only_windows = pytest.mark.skipif(not IS_WINDOWS, reason=f"{ELSEWHERE}: only Windows behaves so")
with_modes = not_on_windows("Windows has no owners and modes of this kind")
with_any_name = not_on_windows("Windows allows no file of such a name")
with_signals = not_on_windows("Windows has no such signal")

_HAS_CONSOLE = IS_WINDOWS and not IS_WINE
APART = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP} if _HAS_CONSOLE else {}


def own(path):
    """A path that was written with `/`, as this system writes it."""
    return path.replace("/", os.sep)


def typed_words(line):
    """Of a command that dedupd has printed, as this system's shell would read it."""
    return shlex.split(line.replace("\\", "/") if IS_WINDOWS else line)


def has_mode(path, mode):
    return IS_WINDOWS or path.stat().st_mode & 0o777 == mode


def set_home(monkeypatch, folder):
    monkeypatch.setenv("USERPROFILE" if IS_WINDOWS else "HOME", str(folder))


def ask_to_stop(process):
    """It must have been started with APART."""
    if not IS_WINE:
        return process.send_signal(signal.CTRL_BREAK_EVENT if IS_WINDOWS else signal.SIGTERM)
    # With no console to send it through, start the thread by which a console delivers Ctrl-C.
    kernel, pointer = ctypes.WinDLL("kernel32"), ctypes.c_void_p
    event, handler = pointer(signal.CTRL_C_EVENT), ctypes.WinDLL("kernelbase").CtrlRoutine
    assert kernel.CreateRemoteThread(pointer(process._handle), None, None, handler, event, 0, None)


def kill_with_children(process):
    try:
        everyone = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
    except psutil.Error:
        everyone = []
    for each in everyone if process.poll() is None else ():
        with suppress(psutil.Error):
            each.kill()
    process.wait()
