"""What a filesystem keeps about a file beside its bytes, and another one may not be able to."""

import base64
import os
import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

from dedupd.daemon.system import durable

_GRANTS_RIGHTS = "security.capability"


@dataclass(frozen=True, slots=True)
class Attributes:
    """A file's owner, mode, date and extended attributes, which include its ACL."""

    uid: int
    gid: int
    mode: int
    mtime_ns: int
    extended: tuple[tuple[str, bytes], ...] = ()

    @classmethod
    def of(cls, path: str) -> Self:
        found, extended = os.lstat(path), []
        if sys.platform == "linux":
            with suppress(OSError):
                for name in sorted(os.listxattr(path, follow_symlinks=False)):
                    with suppress(OSError):
                        extended.append((name, os.getxattr(path, name, follow_symlinks=False)))
        mode = found.st_mode & 0o777
        return cls(found.st_uid, found.st_gid, mode, found.st_mtime_ns, tuple(extended))

    def give_to(self, descriptor: int) -> None:
        """As far as its filesystem and our rights allow. Only a lack of room is an error."""
        try:
            for name, value in self.extended:
                _set_extended(descriptor, name, value)
        finally:
            with suppress(OSError, OverflowError):
                os.chown(descriptor, self.uid, self.gid)
            with suppress(OSError):
                os.chmod(descriptor, self.mode)
            with suppress(OSError, OverflowError):
                os.utime(descriptor, ns=(self.mtime_ns, self.mtime_ns))

    def as_set_by(self, uid: int, gid: int) -> Self:
        """No more than that user could have set, for a record that they could have written."""
        extended = tuple(each for each in self.extended if each[0].startswith("user."))
        return replace(self, uid=uid, gid=gid, extended=extended)

    def as_json(self) -> dict[str, Any]:
        extended = {name: base64.b64encode(value).decode() for name, value in self.extended}
        owner = {"uid": self.uid, "gid": self.gid}
        return owner | {"mode": self.mode, "mtime_ns": self.mtime_ns, "extended": extended}

    @classmethod
    def from_json(cls, fields: Any) -> Self:
        uid, gid, mode, mtime_ns = (int(fields[key]) for key in ("uid", "gid", "mode", "mtime_ns"))
        extended = tuple((k, base64.b64decode(v)) for k, v in dict(fields["extended"]).items())
        return cls(uid, gid, mode & 0o777, mtime_ns, extended)


def _set_extended(descriptor: int, name: str, value: bytes) -> None:
    if sys.platform == "linux" and name != _GRANTS_RIGHTS:
        try:
            os.setxattr(descriptor, name, value)
        except (OSError, ValueError, TypeError) as error:
            if isinstance(error, OSError) and error.errno in durable.NO_ROOM:
                raise
