"""Which XMP properties mean the same in a sidecar, and for another file of the same picture."""

import re

from dedupd.index.metadata.merge.notes import ORIENTATION
from dedupd.index.metadata.model import xmp
from dedupd.index.metadata.model.contents import Origin
from dedupd.index.metadata.model.meanings import REGION_LISTS, Fact

# What means the same in a sidecar as in a file. An edit, a panorama or a clip's place does not.
_CARRIED_NAMESPACES = (
    *("dc", "xmp", "xmpRights", "xmpDM", "tiff", "exif", "exifEX", "aux", "photoshop", "lr"),
    *("Iptc4xmpCore", "Iptc4xmpExt", "plus", "mwg-rs", "mwg-kw", "mwg-coll", "MicrosoftPhoto"),
    *("MP", "digiKam", "acdsee", "mediapro", "expressionmedia", "fstop", "dedupd"),
)
_ALSO_CARRIED = ("xmpMM:PreservedFileName", "darktable:colorlabels", "pdf:Keywords")
EDITS = ("crs:", "darktable:", "xmpMM:History", "digiKam:ImageHistory", "photoshop:History")
OTHER_REGIONS = "Iptc4xmpExt:ImageRegion"
# EXIF and IPTC name no code page. Any but the Western one reads as whole words of accents, or as
# signs in the middle of words.
_IN_ANOTHER_CODE_PAGE = re.compile(
    "(?<![A-Za-z\xbf-\xff])[\xbf-\xff]{3,4}(?![A-Za-z\xbf-\xff])|[\xbf-\xff]{5}|\u0192.\u0192"
    "|[^\\W\\d][\xa3-\xa8\xac\xaf\xb1\xb3\xb6\xb8\xb9\xbc-\xbf][^\\W\\d]"
)


def why_not_carried(name: str) -> str:
    """In words, if that property holds only for the very pixels that it was written for."""
    if name in _ALSO_CARRIED:
        return ""
    if name.startswith(EDITS):
        return "an edit history"
    return "" if name.partition(":")[0] in _CARRIED_NAMESPACES else f"XMP {xmp.local_name(name)}"


def depends_on_frame(name: str) -> bool:
    return name in (*REGION_LISTS, OTHER_REGIONS, ORIENTATION) or bool(why_not_carried(name))


def is_garbled(fact: Fact) -> bool:
    """Of a picture's own fact. A letter that the Western code page lacks was read from Unicode."""
    is_western = fact.shown.encode("cp1252", "replace").decode("cp1252") == fact.shown
    is_in_doubt = is_western and fact.origin in (Origin.EXIF, Origin.OTHER)
    return is_in_doubt and bool(_IN_ANOTHER_CODE_PAGE.search(fact.shown))
