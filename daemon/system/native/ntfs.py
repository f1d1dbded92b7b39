"""The streams and the rights of a file on Windows. A stream stands for an extended attribute."""

import ctypes
import errno
import os
import sys
from functools import cache

from dedupd.daemon.system.native.interface import USER
from dedupd.index.system import open_shared

assert sys.platform == "win32"
from dedupd.index.system import win32  # noqa: E402
from dedupd.index.system.win32 import Dword, Handle, check, kernel  # noqa: E402

_security = ctypes.WinDLL("advapi32", use_last_error=True)
_HAS_STREAMS = 0x40000
_NO_MORE, _NONE_ON_THIS_DISK = 38, (1, 50, 87)
_MOST_BYTES = 16 << 20
_READ_TOKEN, _ITS_USER = 8, 1
_OWN_RIGHTS_ONLY = 0x80000004  # and none that its folder hands down
# As a Mac spells these in the name of a stream, on a share.
_SPELLINGS = {":": "\uf022", "\\": "\uf026"}
_TO_STREAM = str.maketrans(_SPELLINGS)
_FROM_STREAM = str.maketrans({theirs: ours for ours, theirs in _SPELLINGS.items()})


class _Stream(ctypes.Structure):
    _fields_ = (("size", ctypes.c_int64), ("name", ctypes.c_wchar * 296))


def is_at(handle: Handle) -> bool:
    """Whether the open file's disk has streams, as NTFS and ReFS do."""
    flags = Dword()
    kernel.GetVolumeInformationByHandleW(handle, None, 0, None, None, ctypes.byref(flags), None, 0)
    return bool(flags.value & _HAS_STREAMS)


def listed_streams(path: str) -> list[str]:
    """As `:name:$DATA`. The file's own content has no name."""
    found, names = _Stream(), list[str]()
    search = kernel.FindFirstStreamW(path, 0, ctypes.byref(found), 0)
    if search != win32.INVALID:
        names.append(found.name)
        while kernel.FindNextStreamW(Handle(search), ctypes.byref(found)):
            names.append(found.name)
    error = win32.last_error(path)
    if names:
        kernel.FindClose(Handle(search))
    if error.winerror not in (_NO_MORE, *_NONE_ON_THIS_DISK):
        raise error
    return names


def streams_of(path: str) -> list[str]:
    names = (each.split(":")[1] for each in listed_streams(os.fspath(path)))
    return [USER + name.translate(_FROM_STREAM) for name in names if name]


def _path_of_stream(path: str, name: str, handle: Handle) -> str:
    if not (is_at(handle) and name.startswith(USER) and name != USER and "/" not in name):
        raise OSError(errno.ENOTSUP, "the file can have no such stream", path)
    return f"{path}:{name.removeprefix(USER).translate(_TO_STREAM)}"


def read_stream(path: str, name: str) -> bytes:
    with win32.opened(path, win32.READ_ATTRIBUTES) as handle:
        stream = _path_of_stream(path, name, handle)
    with open(stream, "rb", opener=open_shared) as file:
        if len(value := file.read(_MOST_BYTES + 1)) > _MOST_BYTES:
            raise OSError(errno.E2BIG, "its stream is too large", path)
    return value


def write_stream(descriptor: int, name: str, value: bytes) -> None:
    handle, path = win32.handle_of(descriptor), ctypes.create_unicode_buffer(1 << 15)
    check(kernel.GetFinalPathNameByHandleW(handle, path, len(path), 0))
    with open(_path_of_stream(path.value, name, handle), "wb", opener=open_shared) as file:
        file.write(value)
        file.flush()
        os.fsync(file.fileno())


@cache
def user() -> str:
    """The id of this process's user, as `S-1-5-21-…`."""
    token, found, text = Handle(), (Handle * 64)(), ctypes.c_wchar_p()
    check(_security.OpenProcessToken(Handle(-1), _READ_TOKEN, ctypes.byref(token)))
    try:
        size = ctypes.sizeof(found)
        check(_security.GetTokenInformation(token, _ITS_USER, found, size, ctypes.byref(Dword())))
    finally:
        kernel.CloseHandle(token)
    check(_security.ConvertSidToStringSidW(Handle(found[0]), ctypes.byref(text)))
    return text.value or ""


def give_only_to_this_user(path: str) -> None:
    rights, read = f"D:P(A;;FA;;;{user()})", Handle()
    convert = _security.ConvertStringSecurityDescriptorToSecurityDescriptorW
    check(convert(rights, 1, ctypes.byref(read), None))
    try:
        check(_security.SetFileSecurityW(path, Dword(_OWN_RIGHTS_ONLY), read), path)
    finally:
        kernel.LocalFree(read)
