"""The properties by which an export's XMP names the picture that it was made from."""

import ntpath
from collections.abc import Iterable
from dataclasses import replace

from dedupd.index.metadata.model.contents import Contents
from dedupd.index.metadata.model.xmp import Property, Value

_DERIVED_FROM, _PATH = "xmpMM:DerivedFrom", "stRef:filePath"
_NAMES = ("xmpMM:PreservedFileName", "crs:RawFileName")
_OWN_IDS = ("xmpMM:DocumentID", "xmpMM:InstanceID")
SOURCE_IDS = ("stRef:documentID", "stRef:instanceID", "stRef:originalDocumentID")


def name_in(name: str, value: Value) -> str:
    """The source's file name, if this property gives one. A path may be from any system."""
    path = value.text * (name in (*_NAMES, _DERIVED_FROM))
    path = path or (value.field(_PATH).text if name == _DERIVED_FROM else "")
    return ntpath.basename(path)


def _is_only_a_pointer(name: str, value: Value) -> bool:
    fields = {field for field, _ in value.fields}
    return bool(name_in(name, value)) and not value.items and fields <= {_PATH, *SOURCE_IDS}


def without_pointers(contents: Contents) -> Contents:
    rest = [each for each in contents.properties if not _is_only_a_pointer(*each[1])]
    return replace(contents, properties=rest)


def name_if_it_may_be(export: Contents, source: Contents) -> str:
    """The one file name that the export's pointers give, unless the source has other ids."""
    named = [each for _, each in export.properties if _is_only_a_pointer(*each)]
    names = {name_in(*each) for each in named}
    wanted, own = {*sources_named(named)} - names, own_ids(each for _, each in source.properties)
    is_another = wanted and own and wanted.isdisjoint(own)
    return names.pop() if len(names) == 1 and not is_another else ""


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
