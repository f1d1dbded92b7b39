"""The calls to Windows that Python does not offer."""

import ctypes
import errno
import os
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

assert sys.platform == "win32"
import msvcrt  # noqa: E402

Handle = ctypes.c_void_p
Dword = ctypes.c_uint32
kernel = ctypes.WinDLL("kernel32", use_last_error=True)
kernel.CreateFileW.restype = kernel.FindFirstStreamW.restype = Handle
kernel.FindFirstFileW.restype = Handle
INVALID = Handle(-1).value

READ, WRITE, DELETE, READ_ATTRIBUTES = 0x80000000, 0x40000000, 0x10000, 0x80
SHARE_READ, SHARE_WRITE, SHARE_DELETE = 1, 2, 4
SHARE_ALL = SHARE_READ | SHARE_WRITE | SHARE_DELETE
CREATE_NEW, OPEN_EXISTING, OPEN_ALWAYS = 1, 3, 4
FOLDERS_TOO, NOT_FOLLOWING, NO_RECALL = 0x02000000, 0x00200000, 0x00100000
SHARING_VIOLATION, _LOCK_VIOLATION = 32, 33
_FROM_1601_TO_1970 = 11_644_473_600 * 10**7  # in its ticks of 100 ns
_NO_WAITING, _EXCLUSIVE = 1, 2


def last_error(path: str | None = None) -> OSError:
    code = ctypes.get_last_error()
    return OSError(errno.EINVAL, ctypes.FormatError(code).strip(), path, code)


def check(succeeded: int, path: str | None = None) -> None:
    if not succeeded:
        raise last_error(path)


def create(
    path: str, access: int, share: int = SHARE_ALL, how: int = OPEN_EXISTING, flags: int = 0
) -> int:
    if "\0" in (path := os.fspath(path)):
        raise ValueError("embedded null character")
    handle = kernel.CreateFileW(path, Dword(access), share, None, how, Dword(flags), None)
    check(handle != INVALID, path)
    return int(handle)


@contextmanager
def opened(path: str, access: int, share: int = SHARE_ALL, flags: int = 0) -> Iterator[Handle]:
    handle = Handle(create(path, access, share, flags=FOLDERS_TOO | NO_RECALL | flags))
    try:
        yield handle
    finally:
        kernel.CloseHandle(handle)


def stored_name(path: str) -> str:
    found = ctypes.create_string_buffer(592)  # WIN32_FIND_DATAW
    if (search := kernel.FindFirstFileW(path, found)) == INVALID:
        return ""
    kernel.FindClose(Handle(search))
    return ctypes.wstring_at(ctypes.addressof(found) + 44)


def handle_of(descriptor: int) -> Handle:
    return Handle(msvcrt.get_osfhandle(descriptor))


def made_and_changed(handle: Handle) -> tuple[int, int]:
    """In nanoseconds since 1970. One that the filesystem does not keep is far below zero."""
    found = ctypes.create_string_buffer(40)  # FILE_BASIC_INFO
    check(kernel.GetFileInformationByHandleEx(handle, 0, found, len(found)))
    made, change = struct.unpack_from("q16xq", found)
    return (made - _FROM_1601_TO_1970) * 100, (change - _FROM_1601_TO_1970) * 100


def as_file_time(nanoseconds: int) -> Any:
    return ctypes.byref(ctypes.c_int64(max(1, nanoseconds // 100 + _FROM_1601_TO_1970)))


def _span(start: int, length: int) -> tuple[Dword, Dword, Any]:
    overlapped = ctypes.create_string_buffer(struct.pack("PPQP", 0, 0, start, 0))
    return Dword(length), Dword(length >> 32), overlapped


def lock(descriptor: int, start: int, length: int, is_exclusive: bool) -> bool:
    """False if another open file has a lock that is in the way."""
    flags = _NO_WAITING | (_EXCLUSIVE if is_exclusive else 0)
    is_locked = kernel.LockFileEx(handle_of(descriptor), flags, 0, *_span(start, length))
    check(is_locked or ctypes.get_last_error() == _LOCK_VIOLATION)
    return bool(is_locked)


def unlock(descriptor: int, start: int, length: int) -> None:
    check(kernel.UnlockFileEx(handle_of(descriptor), 0, *_span(start, length)))


def allow_long_paths() -> None:
    """For this process, whatever the registry says. Windows 10 of 2017 and later obey this flag."""
    native = ctypes.WinDLL("ntdll")
    if sys.getwindowsversion().build >= 15063 and hasattr(native, "RtlGetCurrentPeb"):
        native.RtlGetCurrentPeb.restype = Handle
        ctypes.c_uint8.from_address(native.RtlGetCurrentPeb() + 3).value |= 0x80
