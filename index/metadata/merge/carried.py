"""Which XMP properties mean the same in a sidecar, and for another file of the same picture."""

from dedupd.index.metadata.merge.notes import ORIENTATION
from dedupd.index.metadata.model import xmp
from dedupd.index.metadata.model.meanings import REGION_LISTS

# What means the same in a sidecar as in a file. An edit, a panorama or a clip's place does not.
_CARRIED_NAMESPACES = (
    *("dc", "xmp", "xmpRights", "xmpDM", "tiff", "exif", "exifEX", "aux", "photoshop", "lr"),
    *("Iptc4xmpCore", "Iptc4xmpExt", "plus", "mwg-rs", "mwg-kw", "mwg-coll", "MicrosoftPhoto"),
    *("MP", "digiKam", "acdsee", "mediapro", "fstop", "dedupd"),
)
_ALSO_CARRIED = ("xmpMM:PreservedFileName", "darktable:colorlabels")
EDITS = ("crs:", "darktable:", "xmpMM:History", "digiKam:ImageHistory", "photoshop:History")
OTHER_REGIONS = "Iptc4xmpExt:ImageRegion"


def why_not_carried(name: str) -> str:
    """In words, if that property holds only for the very pixels that it was written for."""
    if name in _ALSO_CARRIED:
        return ""
    if name.startswith(EDITS):
        return "an edit history"
    return "" if name.partition(":")[0] in _CARRIED_NAMESPACES else f"XMP {xmp.local_name(name)}"


def depends_on_frame(name: str) -> bool:
    return name in (*REGION_LISTS, OTHER_REGIONS, ORIENTATION) or bool(why_not_carried(name))
