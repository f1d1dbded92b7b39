"""A file's extended attributes, but for those known to be a program's bookkeeping."""

import errno
import os
import re
import sys
from collections.abc import Iterable

from dedupd.daemon.policy.files import Tags

_BOOKKEEPING = re.compile(
    r"user\.(?:"
    r"com\.dropbox\.(?:attrs|attributes|internal|ignored)|syncthing\..*|(?:next|own)cloud\..*"
    r"|rsync\.%(?:stat|aacl|dacl)|onedrive\..*|seafile-status|oc\..*|com\.google\.drivefs\..*"
    r"|dosattrib|samba_pai|org\.netatalk\.has-extended-attributes|fuseoverlayfs\..*"  # servers'
    r"|shatag\..*|checksum\..*|mime_type|dedupd\..*"
    # What macOS and Windows note of any file that is downloaded or opened, as Samba stores it.
    r"|(?:dosstream\.)?(?:zone\.identifier"
    r"|com\.apple\.(?:quarantine|macl|provenance|lastuseddate#ps))(?::\$data)?"
    r")",
    re.IGNORECASE,
)


def personal(attributes: Iterable[tuple[str, bytes]]) -> Tags:
    return frozenset(
        (name, value)
        for name, value in attributes
        if name.startswith("user.") and not _BOOKKEEPING.fullmatch(name)
    )


def tags_of(path: str) -> Tags:
    if sys.platform != "linux":
        return frozenset()
    try:
        names = [n for n in os.listxattr(path, follow_symlinks=False) if n.startswith("user.")]
        return personal((n, os.getxattr(path, n, follow_symlinks=False)) for n in names)
    except OSError as error:
        if error.errno in (errno.ENOTSUP, errno.ENOSYS):
            return frozenset()
        return frozenset([("attributes that cannot be read", os.fsencode(path))])
