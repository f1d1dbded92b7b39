"""Calls that tests make to set a scene, for the systems whose Python lacks them.

Each does what is nearest on that system, or skips the test and says what the system lacks.
"""

import ctypes
import os
import sys
import time

from systems import IS_WINDOWS, IS_WINE, needs_attributes, skip_here

from dedupd.daemon.system.native import native
from dedupd.index.system import open_shared

_NO_PRIVILEGE, _MORE_DATA = 1314, 234


def _setxattr(path, name, value):
    __tracebackhide__ = True
    needs_attributes(path := str(path))
    if not name.startswith("user."):
        skip_here("only Linux has attributes of its own beside the user's")
    descriptor = native.open_folder(path) if os.path.isdir(path) else open_shared(path)
    try:
        native.set_attribute(descriptor, name, value)
    finally:
        os.close(descriptor)


def _removexattr(path, name):
    if IS_WINDOWS:
        return os.unlink(f"{path}:{name.removeprefix('user.')}")
    import xattr

    xattr.removexattr(path, name.removeprefix("user."))


def _symlink(target, link, *arguments, real=os.symlink, **options):
    if str(link).endswith("current"):  # pytest's own, to the latest temporary folder
        return
    if IS_WINE:
        skip_here("Wine makes no symbolic links")
    try:
        real(target, link, *arguments, **options)
    except OSError as error:
        if error.winerror == _NO_PRIVILEGE:
            skip_here("Windows makes symbolic links only with a privilege")
        raise


def _final_name(path):
    """Wine has room for only about 260 letters, which `realpath` would fail on."""
    try:
        return sys.modules["nt"]._getfinalpathname(path)
    except OSError as error:
        if error.winerror != _MORE_DATA:
            raise
    return os.path.join(_final_name(os.path.dirname(path)), os.path.basename(path))


def install():
    if sys.platform != "linux":
        os.setxattr, os.removexattr = _setxattr, _removexattr
        os.getxattr = lambda path, name: native.attribute_of(str(path), name)
        os.listxattr = lambda path: native.attribute_names(str(path))
    if IS_WINDOWS:
        os.symlink, time.tzset = _symlink, ctypes.cdll.ucrtbase._tzset
        os.mkfifo = lambda _: skip_here("Windows has no named pipes among its files")
    if IS_WINE:
        os.path._getfinalpathname = _final_name
        # Wine lacks this call, and `shutil` does without it.
        vars(sys.modules["_winapi"]).pop("CopyFile2", None)
