"""What an archive may say of a member that nobody would miss. All else is a fact."""

import re

# Names, sizes, file dates, owners and rights, in the pax format.
_PAX_KEYS = re.compile(
    r"path|linkpath|size|[amc]time|[ug]id|[ug]name|(?:hdr)?charset|GNU\.(?:sparse\.\w+|dumpdir)"
    r"|SCHILY\.(?:dev|ino|nlink|devmajor|devminor|fflags|filetype|archtype|release|acl\.\w+)"
    r"|LIBARCHIVE\.(?:creationtime|symlinktype)|RHT\.security\.selinux"
    r"|MSWINDOWS\.(?:fileattr|rawsd)"
)
# The same in a zip archive: the kinds of extra field, and how long each can be.
_ANY_LENGTH = 0xFFFF
_ZIP_FIELDS = {
    0x0001: 28,  # sizes past 4 GB
    0x000A: 32,  # Windows' file dates
    0x000D: 12,  # Unix's dates and owner, as PKWARE writes them
    0x5455: 13,  # the dates as Info-ZIP writes them
    0x5855: 12,  # its three forms of the owner
    0x7855: 4,
    0x7875: 19,
    0x756E: 14,  # mode and owner, as Java's libraries write them
    0x6C78: 12,  # mode, as bsdtar writes it
    0xE57A: 4,  # the code page of the name
    0x7075: _ANY_LENGTH,  # the name in UTF-8
    0x4453: _ANY_LENGTH,  # Windows' access rights
}
# These have that many bytes and then only zeros: Java's mark, and Windows' and Android's padding.
_ZIP_PADDINGS = {0x0000: 0, 0xCAFE: 0, 0xA220: 4, 0xD935: 2, 0xA11E: 2}
_COMMIT = re.compile(rb"(?:[0-9a-f]{40}|[0-9a-f]{64})?")  # `git archive` writes this
_GZIP_INDEXES = b"BC", b"RA"  # where bgzip and dictzip note the lengths of their blocks


def is_comment(comment: bytes) -> bool:
    return bool(_COMMIT.fullmatch(comment.strip(b"\0 \t\r\n")))


def is_pax_record(key: str, value: bytes) -> bool:
    return is_comment(value) if key == "comment" else bool(_PAX_KEYS.fullmatch(key))


def is_zip_field(kind: int, body: bytes) -> bool:
    if kind in _ZIP_PADDINGS:
        return not any(body[_ZIP_PADDINGS[kind] :])
    return len(body) <= _ZIP_FIELDS.get(kind, -1)


def is_gzip_field(kind: bytes) -> bool:
    return kind in _GZIP_INDEXES
