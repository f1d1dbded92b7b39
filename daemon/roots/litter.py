"""The files that nobody would miss. Whatever is not listed here is somebody's."""

import os
import re

from dedupd.daemon.roots.registry import MARKER

# What a system or dedupd itself keeps, and can make again. The trash is no litter.
_LITTER_FOLDERS = re.compile(r"\.(?:spotlight-v100|fseventsd|@__thumb)", re.IGNORECASE)
_LITTER_FILES = re.compile(
    rf"\.ds_store|(?:eh)?thumbs\.db|desktop\.ini|\.localized|\.nomedia|{re.escape(MARKER)}"
    r"|\.dedupd-keep|\.metadata_never_index|syno(?:photo|file)_thumb_\w+\.jpg"
    r"|synoindex_media_info|indexervolumeguid|wpsettings\.dat"
    # The lists that Canon's, Nikon's and Sony's cameras keep of a card.
    r"|m\d{4}\.ctg|nikon001\.dsc|avin0001\.(?:bnp|inp|int)|sonycard\.ind",
    re.IGNORECASE,
)
_APPLE_DOUBLE, _APPLE_DOUBLE_BYTES = b"\0\x05\x16\x07", 4096
_APPLE_ATTRIBUTE = re.compile(rb"com\.apple\.([\w.:#]+)\0")
_APPLE_BOOKKEEPING = {b"quarantine", b"provenance", b"macl", b"lastuseddate#PS"}


def is_litter_folder(name: str) -> bool:
    return bool(_LITTER_FOLDERS.fullmatch(name))


def is_litter_file(path: str) -> bool:
    name = os.path.basename(path)
    is_apple_double = name.startswith("._") and _is_bare_apple_double(path)
    return is_apple_double or bool(_LITTER_FILES.fullmatch(name))


def _is_bare_apple_double(path: str) -> bool:
    """macOS leaves one beside each file on a card. It can hold Finder's tags and comments too."""
    try:
        with open(path, "rb") as file:
            data = file.read(_APPLE_DOUBLE_BYTES + 1)
    except OSError:
        return False
    names, finder_info = _APPLE_ATTRIBUTE.findall(data), data[50:82]
    # The count of its attributes follows the header of their block.
    count = int.from_bytes(data[118:120]) if data[84:88] == b"ATTR" else 0
    is_plain = len(names) == count and _APPLE_BOOKKEEPING.issuperset(names)
    is_small = data.startswith(_APPLE_DOUBLE) and len(data) <= _APPLE_DOUBLE_BYTES
    return is_small and is_plain and not any(finder_info[8:])
