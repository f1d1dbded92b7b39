"""A file's extended attributes, but for those known to be a program's bookkeeping."""

import os
import re
from collections.abc import Iterable

from dedupd.daemon.system.attributes import attribute_names
from dedupd.daemon.system.native import native
from dedupd.daemon.system.native.interface import USER
from dedupd.index import blob

Tags = frozenset[tuple[str, bytes]]  # the extended attributes that may be a person's
_BOOKKEEPING = re.compile(
    r"user\.(?:"
    r"com\.dropbox\.(?:attrs|attributes|internal|ignored)|syncthing\..*|(?:next|own)cloud\..*"
    r"|rsync\.%(?:stat|aacl|dacl)|onedrive\..*|seafile-status|oc\..*|com\.google\.drivefs\..*"
    r"|dosattrib|samba_pai|org\.netatalk\.has-extended-attributes|fuseoverlayfs\..*"  # servers'
    r"|shatag\..*|checksum\..*|mime_type|dedupd\..*"
    # What macOS and Windows note of any file that is downloaded or opened, as Samba stores it.
    r"|(?:dosstream\.)?(?:zone\.identifier|smartscreen|encryptable|kavichs"
    r"|\{4c8cc155-6c1e-11d1-8e41-00c04fb9386d\}"
    r"|com\.apple\.(?:quarantine|macl|provenance|lastuseddate#ps))(?::\$data)?"
    r")",
    re.IGNORECASE,
)
_OF_A_DOWNLOAD = re.compile(
    r"user\.xdg\.(?:origin|referrer)\.url|.*kMDItem(?:WhereFroms|Downloaded).*"
)
_NO_TAGS: Tags = frozenset()  # one for all files, since each empty set takes 200 bytes


def personal(attributes: Iterable[tuple[str, bytes]]) -> Tags:
    return frozenset(
        (name, value)
        for name, value in attributes
        if name.startswith(USER) and not _BOOKKEEPING.fullmatch(name)
    )


def is_of_a_download(name: str) -> bool:
    """Where an archive came from says nothing of the pictures in it."""
    return bool(_OF_A_DOWNLOAD.fullmatch(name))


def tags_of(path: str) -> Tags:
    if blob.is_member(path):
        return personal(blob.member_attributes(path)) or _NO_TAGS
    path = blob.file_shown_at(path)
    try:
        names = [name for name in attribute_names(path) if name.startswith(USER)]
        return (
            personal((name, native.attribute_of(path, name)) for name in names)
            if names
            else _NO_TAGS
        )
    except OSError:
        return frozenset([("attributes that cannot be read", os.fsencode(path))])
