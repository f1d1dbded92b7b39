"""The files that nobody would miss. Whatever is not listed here is somebody's."""

import os
import re
from contextlib import suppress

from dedupd.daemon.exports.folder_files import decoded
from dedupd.daemon.roots.apple_double import attributes_in
from dedupd.daemon.roots.companion_names import is_apple_double
from dedupd.daemon.roots.root import MARKER
from dedupd.daemon.system.paths import slashed
from dedupd.index import blob, system
from dedupd.index.errors import ChangedError, UnreadableError

# What a system or dedupd itself keeps, and can make again. The trash is no litter.
_IN_LITTER_FOLDER = re.compile(
    r"/\.(?:spotlight-v100|fseventsd|dedupd-quarantine/records)/", re.IGNORECASE
)
# A NAS keeps its thumbnails in the last two, but also people's attributes.
_PROGRAMS_FOLDERS = (".spotlight-v100", ".fseventsd", ".@__thumb", "@eadir")
_LITTER_FILES = re.compile(
    rf"\.ds_store|(?:eh)?thumbs\.db|desktop\.ini|\.localized|\.nomedia|{re.escape(MARKER)}"
    r"|\.dedupd-keep|\.metadata_never_index"
    r"|synoindex_media_info|indexervolumeguid|wpsettings\.dat"
    r"|archive_browser\.html"  # Takeout's table of its own contents
    # The lists that Canon's, Nikon's and Sony's cameras keep of a card.
    r"|m\d{4}\.ctg|nikon001\.dsc|avin0001\.(?:bnp|inp|int)|sonycard\.ind"
    r"|nc_fllst\.dat|leinfo\.sav|autprint\.mrk",
    re.IGNORECASE,
)
# Other programs use these names too.
_ON_A_CARD = re.compile(
    r"/(?:(?:dcim|canonmsc|\d{3}\w{5})/\w{8}\.ctg|(?:m4root|xdroot|bpav)/mediapro\.xml)$", re.I
)
_MOST_INI_BYTES, _MOST_STORE_BYTES = 1 << 16, 1 << 26
_FINDERS_COMMENT = re.compile(rb"cmmtustr(?!\0{4})")  # a record's kind, and a length above 0
# What Windows and sync clients write in a desktop.ini. Any other line may be a person's words.
_HARMLESS_SETTING = re.compile(
    r"(?:icon\w*|(?:ui)?clsid2?|confirmfileop|mode|vid|foldertype|logo|nosharing|owner|personalized\w*"
    r"|defaultdropeffect|persistmoniker\w*|\{[\w-]+\})\s*=.*"
    r"|\[.*\]|[^\s;#=]*|[^=]*=\s*(?:[@%].*\.(?:dll|exe|mui)(?:,-?\d+)?)?",
    re.IGNORECASE,
)


def is_a_programs_folder(name: str) -> bool:
    return name.lower() in _PROGRAMS_FOLDERS


def is_litter_file(path: str) -> bool:
    """No picture or video is, whatever its name."""
    if is_apple_double(path):  # macOS leaves one beside each file on a card, but some hold tags
        return attributes_in(path) == ()
    is_placed_so = _IN_LITTER_FOLDER.search(slashed(path)) or _ON_A_CARD.search(slashed(path))
    if is_placed_so or _LITTER_FILES.fullmatch(os.path.basename(path)):
        with suppress(OSError, ChangedError, UnreadableError):
            return blob.format_of(path) is None and not _has_a_comment(path)
    return False


def _has_a_comment(path: str) -> bool:
    if (name := os.path.basename(path).lower()) not in ("desktop.ini", ".ds_store"):
        return False
    with blob.opened(path) as (file, _):
        if name == ".ds_store":
            return bool(_FINDERS_COMMENT.search(file.read(_MOST_STORE_BYTES)) or file.read(1))
        lines = decoded(file.read(_MOST_INI_BYTES)).splitlines()
        return bool(file.read(1)) or not all(_HARMLESS_SETTING.fullmatch(n.strip()) for n in lines)


def is_not_the_owners(item: system.Entry) -> bool:
    is_a_programs = item.name.startswith(".dedupd") or is_a_programs_folder(item.name)
    return is_a_programs or is_litter_file(item.path)
