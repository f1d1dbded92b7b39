"""XMP as a tree of values, read from any of RDF's spellings and written in one."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from html import escape
from xml.etree import ElementTree

from dedupd.index.metadata.model import note_limits

_MAX_DEPTH = 64
DEFAULT_LANGUAGE = "x-default"
NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "xml": "http://www.w3.org/XML/1998/namespace",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpMM": "http://ns.adobe.com/xap/1.0/mm/",
    "xmpRights": "http://ns.adobe.com/xap/1.0/rights/",
    "xmpNote": "http://ns.adobe.com/xmp/note/",
    "xmpDM": "http://ns.adobe.com/xmp/1.0/DynamicMedia/",
    "stEvt": "http://ns.adobe.com/xap/1.0/sType/ResourceEvent#",
    "stRef": "http://ns.adobe.com/xap/1.0/sType/ResourceRef#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "exifEX": "http://cipa.jp/exif/1.0/",
    "aux": "http://ns.adobe.com/exif/1.0/aux/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "crs": "http://ns.adobe.com/camera-raw-settings/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "plus": "http://ns.useplus.org/ldf/xmp/1.0/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "mwg-kw": "http://www.metadataworkinggroup.com/schemas/keywords/",
    "mwg-coll": "http://www.metadataworkinggroup.com/schemas/collections/",
    "MicrosoftPhoto": "http://ns.microsoft.com/photo/1.0/",
    "MP": "http://ns.microsoft.com/photo/1.2/",
    "MPRI": "http://ns.microsoft.com/photo/1.2/t/RegionInfo#",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "darktable": "http://darktable.sf.net/",
    "acdsee": "http://ns.acdsee.com/iptc/1.0/",
    "expressionmedia": "http://ns.microsoft.com/expressionmedia/1.0/",
    "pdf": "http://ns.adobe.com/pdf/1.3/",
    "mediapro": "http://ns.iview-multimedia.com/mediapro/1.0/",
    "fstop": "http://www.fstopapp.com/xmp/",
    "GIMP": "http://www.gimp.org/xmp/",
    "dedupd": "urn:x-dedupd:xmp/1.0/",
}
# Writers disagree on a namespace's last slash.
_PREFIXES = {uri.rstrip("/"): prefix for prefix, uri in NAMESPACES.items()}
_SYNTAX = ("xml:lang", "rdf:parseType", "rdf:about", "rdf:datatype", "rdf:resource", "about")
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Form(StrEnum):
    """The kinds of XMP value."""

    TEXT = "text"
    STRUCT = "struct"
    BAG = "rdf:Bag"
    SEQ = "rdf:Seq"
    ALT = "rdf:Alt"


@dataclass(frozen=True, slots=True, order=True)
class Value:
    """A text, an array or a structure. Two that mean the same are equal."""

    text: str = ""
    form: Form = Form.TEXT
    items: tuple["Value", ...] = ()
    fields: tuple[tuple[str, "Value"], ...] = ()  # in the order of their names
    language: str = ""

    @property
    def is_empty(self) -> bool:
        return not (self.text or self.items or self.fields)

    def field(self, name: str) -> "Value":
        return next((value for field, value in self.fields if field == name), Value())

    def texts(self) -> Iterator[str]:
        if self.text:
            yield self.text
        for value in (*self.items, *(value for _, value in self.fields)):
            yield from value.texts()


# Its name is "dc:subject" in a namespace above, and "{uri}name" in any other.
Property = tuple[str, Value]


def text(words: str) -> Value:
    return Value(words.replace("\r\n", "\n").replace("\r", "\n").strip("\0 \t\n"))


def as_text(words: str) -> str:
    """With a space for each control character, which XML cannot hold."""
    return re.sub("[\0-\x08\x0b\x0c\x0e-\x1f]", " ", words)


def array(form: Form, items: Iterable[Value]) -> Value:
    return Value(form=form, items=tuple(items))


def struct(fields: Mapping[str, Value] | Iterable[Property]) -> Value:
    pairs = fields.items() if isinstance(fields, Mapping) else fields
    return Value(form=Form.STRUCT, fields=tuple(sorted(p for p in pairs if not p[1].is_empty)))


def name_of(tag: str) -> str:
    uri, _, local = tag[1:].rpartition("}")
    prefix = _PREFIXES.get(uri.rstrip("/"))
    return f"{prefix}:{local}" if prefix else tag


def local_name(name: str) -> str:
    return re.split("[:}]", name)[-1]


def parse(packet: bytes) -> list[Property]:
    """Raises ValueError unless all of `packet` is XMP."""
    narrow = packet.replace(b"\0", b"")
    if note_limits.XMP.problem(len(packet), narrow) or note_limits.is_costly_xml(narrow):
        raise ValueError("XMP that is past the limits")
    if b"<!DOCTYPE" in narrow:
        raise ValueError("XMP that declares entities")
    if not packet.startswith((b"\xff\xfe", b"\xfe\xff", b"\0<", b"<\0")):  # UTF-16
        packet = packet.strip(b"\0 \t\r\n")
    try:
        level = roots = [ElementTree.fromstring(packet)] if packet else []
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(str(error)) from None
    for _ in range(_MAX_DEPTH):
        level = [child for element in level for child in element]
    if level:
        raise ValueError("XMP that is nested too deep")
    return [found for root in roots for found in _properties(root)]


def _properties(element: ElementTree.Element) -> Iterator[Property]:
    name = name_of(element.tag)
    if _loose_text(element):
        raise ValueError("text outside any property")
    if name == "rdf:Description":
        yield from _fields(element)
    elif name == "rdf:RDF" or local_name(name) in ("xmpmeta", "xapmeta"):
        for child in element:
            yield from _properties(child)
    else:
        raise ValueError(f"{name} is no part of XMP")


def _loose_text(element: ElementTree.Element) -> str:
    return "".join([element.text or "", *(child.tail or "" for child in element)]).strip()


def _fields(element: ElementTree.Element, children: bool = True) -> Iterator[Property]:
    """Attributes and elements alike, since XMP allows either for the same property."""
    for attribute, words in element.attrib.items():
        if (name := name_of(attribute)) not in _SYNTAX:
            yield name, text(words)
    for child in element if children else ():
        yield name_of(child.tag), _value(child)


def _value(element: ElementTree.Element) -> Value:
    syntax = {name_of(attribute): words for attribute, words in element.attrib.items()}
    words = text(_loose_text(element) + syntax.get("rdf:resource", "")).text
    inner = name_of(element[0].tag) if len(element) == 1 and not _loose_text(element[0]) else ""
    own = list(_fields(element, children=False))
    if inner in (Form.BAG, Form.SEQ, Form.ALT) and not own and not element[0].attrib:
        items = [_value(item) for item in element[0]]
        value = array(Form(inner), [i for i in items if inner == Form.SEQ or not i.is_empty])
    elif inner == "rdf:Description":
        value = struct([*own, *_fields(element[0])])
    else:
        value = struct(_fields(element)) if own or len(element) else Value()
    return replace(value, text=words, language=syntax.get("xml:lang", "").lower())


def can_be_written(value: Value) -> bool:
    if _NOT_XML.search(value.text) or (value.text and value.form is not Form.TEXT):
        return False
    named = all(":" in name and not name.startswith("rdf:") for name, _ in value.fields)
    return named and all(map(can_be_written, (*value.items, *(v for _, v in value.fields))))


def _quoted(words: str) -> str:
    """An attribute's value, in which a parser would read a line break or a tab as a space."""
    return '"' + re.sub("[\t\n\r]", lambda found: f"&#{ord(found[0])};", escape(words)) + '"'


def description(properties: Iterable[Property], attributes: Mapping[str, str], about: str) -> str:
    """An rdf:Description that declares every namespace that it uses."""
    used = {NAMESPACES["rdf"]: "rdf"}

    def tag(name: str) -> str:
        if not name.startswith("{"):
            prefix = name.partition(":")[0]
            used[NAMESPACES[prefix]] = prefix
            return name
        uri, _, local = name[1:].rpartition("}")
        return f"{used.setdefault(uri, f'ns{len(used)}')}:{local}"

    def lines(name: str, value: Value, indent: str) -> Iterator[str]:
        name = tag(name)
        opening = f"{name} xml:lang={_quoted(value.language)}" if value.language else name
        if value.form is Form.TEXT:
            yield f"{indent}<{opening}>{escape(value.text, quote=False)}</{name}>"
            return
        if value.form is Form.STRUCT:
            yield f'{indent}<{opening} rdf:parseType="Resource">'
            for field in value.fields:
                yield from lines(*field, indent + " ")
        else:
            yield from (f"{indent}<{opening}>", f"{indent} <{value.form}>")
            for item in value.items:
                yield from lines("rdf:li", item, indent + "  ")
            yield f"{indent} </{value.form}>"
        yield f"{indent}</{name}>"

    body = [line for name, value in properties for line in lines(name, value, "   ")]
    head = [f"{tag(name)}={_quoted(words)}" for name, words in attributes.items()]
    declared = [f"xmlns:{prefix}={_quoted(uri)}" for uri, prefix in used.items()]
    opening = "\n    ".join([f"  <rdf:Description rdf:about={_quoted(about)}", *declared, *head])
    return "\n".join([opening + ">", *body, "  </rdf:Description>\n"])
