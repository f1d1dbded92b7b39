"""A file's owner, mode and extended attributes. Some filesystems cannot keep all of them."""

import base64
import errno
import os
import stat
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

from dedupd.daemon.system import durable
from dedupd.daemon.system.mounts import Mounts
from dedupd.daemon.system.native import native
from dedupd.daemon.system.native.interface import USER
from dedupd.index import system

Extended = tuple[tuple[str, bytes], ...]
ACL = "system.posix_acl_access"
_GRANTS_RIGHTS = "security.capability"


def attribute_names(path: str) -> list[str]:
    try:
        return sorted(native.attribute_names(path))
    except OSError as error:
        if _has_no_attributes(path, error):
            return []
        raise


def _has_no_attributes(path: str, error: OSError) -> bool:
    """rclone has none, and says so with an I/O error."""
    is_rclone = error.errno == errno.EIO and Mounts().type_at(path) == "fuse.rclone"
    return is_rclone or error.errno in (errno.ENOTSUP, errno.ENOSYS)


def can_have_attributes(path: str) -> bool:
    try:
        native.attribute_of(path, USER + "dedupd.test")
    except OSError as error:
        return not _has_no_attributes(path, error)
    return True


def _set_attribute(descriptor: int, name: str, value: bytes) -> None:
    try:
        native.set_attribute(descriptor, name, value)
    except (OSError, ValueError) as error:
        if not isinstance(error, OSError) or error.errno not in durable.NO_ROOM:
            return
        if error.errno == errno.ENOSPC and native.has_much_room(descriptor):
            raise OSError(errno.E2BIG, "its attributes are too large for this disk") from None
        raise


def give_to_owner_of(path: str, model: str) -> None:
    like = system.lstat(model)
    native.set_owner(path, like.st_uid, like.st_gid)


def restrict_folder(folder: str, most: int, owner: os.stat_result | None = None) -> None:
    """Takes away the rights that are not in the mode `most`, and gives the folder to `owner`.

    It works on a descriptor, since the folder's owner could swap it for a link meanwhile.
    """
    with suppress(OSError):
        descriptor = native.open_folder(folder)
        try:
            if (mode := system.fstat(descriptor).st_mode) & ~most & 0o777:
                native.set_mode(descriptor, mode & most & 0o777)
            if owner:
                native.set_owner(descriptor, owner.st_uid, owner.st_gid)
        finally:
            os.close(descriptor)


@dataclass(frozen=True, slots=True)
class Attributes:
    """A file's owner, mode, date and extended attributes, which include its ACL."""

    uid: int
    gid: int
    mode: int
    mtime_ns: int
    extended: Extended = ()

    @classmethod
    def of(cls, path: str) -> Self:
        found, extended = system.lstat(path), []
        with suppress(OSError):
            for name in attribute_names(path):
                with suppress(OSError):
                    extended.append((name, native.attribute_of(path, name)))
        mode = found.st_mode & (0o7777 if stat.S_ISDIR(found.st_mode) else 0o777)
        return cls(found.st_uid, found.st_gid, mode, found.st_mtime_ns, tuple(extended))

    def give_to(self, descriptor: int) -> None:
        """As far as its filesystem and our rights allow. Only a lack of room is an error."""
        try:
            for name, value in self.extended:
                if name != _GRANTS_RIGHTS:
                    _set_attribute(descriptor, name, value)
        finally:
            native.set_owner(descriptor, self.uid, self.gid)
            with suppress(OSError):
                native.set_mode(descriptor, self.mode)
            with suppress(OSError, OverflowError):
                native.set_date(descriptor, self.mtime_ns)

    @property
    def ordinary(self) -> Extended:
        """The extended attributes that any user may set, such as Finder's tags."""
        return tuple(each for each in self.extended if each[0].startswith(USER))

    def as_set_by(self, uid: int, gid: int) -> Self:
        """No more than that user could have set, for a record that they could have written."""
        return replace(self, uid=uid, gid=gid, extended=self.ordinary)

    def as_json(self) -> dict[str, Any]:
        extended = {name: base64.b64encode(value).decode() for name, value in self.extended}
        owner = {"uid": self.uid, "gid": self.gid}
        return owner | {"mode": self.mode, "mtime_ns": self.mtime_ns, "extended": extended}

    @classmethod
    def from_json(cls, fields: Any, is_folder: bool = False) -> Self:
        uid, gid, mode, mtime_ns = (int(fields[key]) for key in ("uid", "gid", "mode", "mtime_ns"))
        extended = tuple((k, base64.b64decode(v)) for k, v in dict(fields["extended"]).items())
        return cls(uid, gid, mode & (0o7777 if is_folder else 0o777), mtime_ns, extended)
