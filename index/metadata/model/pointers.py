"""The properties by which an export's XMP names the picture that it was made from."""

import ntpath
from collections.abc import Iterable

from dedupd.index.metadata.model.xmp import Property, Value

_DERIVED_FROM, _PATH = "xmpMM:DerivedFrom", "stRef:filePath"
_NAMES = ("xmpMM:PreservedFileName", "crs:RawFileName")
_OWN_IDS = ("xmpMM:DocumentID", "xmpMM:InstanceID")
SOURCE_IDS = ("stRef:documentID", "stRef:instanceID", "stRef:originalDocumentID")


def name_in(name: str, value: Value) -> str:
    """The source's file name, if this property gives one. A path may be from any system."""
    path = value.field(_PATH).text if name == _DERIVED_FROM else value.text * (name in _NAMES)
    return ntpath.basename(path)


def is_only_a_pointer(name: str, value: Value) -> bool:
    fields = {field for field, _ in value.fields}
    return bool(name_in(name, value)) and not value.items and fields <= {_PATH, *SOURCE_IDS}


def own_ids(properties: Iterable[Property]) -> list[str]:
    return [value.text for name, value in properties if name in _OWN_IDS and value.text]


def sources_named(properties: Iterable[Property]) -> list[str]:
    """File names and ids."""
    found = []
    for name, value in properties:
        found.append(name_in(name, value))
        if name == _DERIVED_FROM:
            found += [value.field(each).text for each in SOURCE_IDS]
        elif name == "xmpMM:OriginalDocumentID":
            found.append(value.text)
    return list(filter(None, found))
