"""The files that nobody would miss. Whatever is not listed here is somebody's."""

import os
import re

from dedupd.daemon.roots.apple_double import attributes_in
from dedupd.daemon.roots.companion_names import is_apple_double
from dedupd.daemon.roots.registry import MARKER

# What a system or dedupd itself keeps, and can make again. The trash is no litter.
_LITTER_FOLDERS = re.compile(r"\.(?:spotlight-v100|fseventsd|@__thumb)", re.IGNORECASE)
_LITTER_FILES = re.compile(
    rf"\.ds_store|(?:eh)?thumbs\.db|desktop\.ini|\.localized|\.nomedia|{re.escape(MARKER)}"
    r"|\.dedupd-keep|\.metadata_never_index|syno(?:photo|file)_thumb_\w+\.jpg"
    r"|synoindex_media_info|indexervolumeguid|wpsettings\.dat"
    r"|archive_browser\.html"  # Takeout's table of its own contents
    # The lists that Canon's, Nikon's and Sony's cameras keep of a card.
    r"|m\d{4}\.ctg|nikon001\.dsc|avin0001\.(?:bnp|inp|int)|sonycard\.ind",
    re.IGNORECASE,
)


def is_litter_folder(name: str) -> bool:
    return bool(_LITTER_FOLDERS.fullmatch(name))


def is_litter_file(path: str) -> bool:
    """macOS leaves a `._` file beside each file on a card, but some hold tags and comments."""
    is_bare = is_apple_double(path) and attributes_in(path) == ()
    return is_bare or bool(_LITTER_FILES.fullmatch(os.path.basename(path)))
