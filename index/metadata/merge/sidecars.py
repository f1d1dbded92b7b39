"""Add facts to an XMP sidecar. All but the properties that gain something stay, to the byte."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from xml.parsers import expat

from dedupd.index.metadata.dates import in_xmp
from dedupd.index.metadata.merge.toolkit import TOOLKIT
from dedupd.index.metadata.model import harmless, xmp
from dedupd.index.metadata.model.contents import Origin
from dedupd.index.metadata.model.fact_sets import FactSet
from dedupd.index.metadata.model.meanings import (
    CAPTION,
    FACES,
    FAVOURITE,
    KEYWORD,
    KEYWORD_LISTS,
    LOOK_ALIKES,
    PAIRS,
    REGION_LISTS,
    Fact,
    keyword,
    property_facts,
)
from dedupd.index.metadata.model.xmp import Form, Value

_BLANK = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="{TOOLKIT}">
 <rdf:RDF xmlns:rdf="{xmp.NAMESPACES["rdf"]}">
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>
""".encode()
# darktable reads the first two, and digiKam and Immich prefer the last.
_KEYWORD_FORMS = {
    KEYWORD: Form.BAG,
    "lr:hierarchicalSubject": Form.BAG,
    "digiKam:TagsList": Form.SEQ,
}
_ATTRIBUTE = re.compile(rb"""\s+([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""")


def with_facts(
    sidecar: bytes,
    added: list[Fact],
    held: FactSet,
    size: tuple[int, int],
    replacing: Mapping[str, Value],
) -> bytes:
    """The only writer of sidecars.

    `held` has all that the picture and the sidecar say, and `added` too. The properties in
    `replacing` are written as they are. Raises ValueError unless the result reads back with
    every new fact, and with every old one that was not replaced. A person's date never is.
    """
    present = xmp.parse(sidecar)
    if any(in_xmp.would_lose(present, name, value) for name, value in replacing.items()):
        raise ValueError("it would lose a date")
    by_name: dict[str, list[Fact]] = defaultdict(list)
    for fact in added:
        by_name[fact.name].append(fact)
    changed = dict(replacing) | {
        name: value
        for facts in by_name.values()
        for name, value in _properties(facts, dict(present), held, size)
    }
    written = _replaced(sidecar.strip(b"\0 \t\r\n") + b"\n" if present else _BLANK, changed)
    read_back = FactSet(property_facts(xmp.parse(written), Origin.SIDECAR))
    expected = [*(each for each in present if each[0] not in replacing), *replacing.items()]
    if not all(map(read_back.holds, (*property_facts(expected, Origin.SIDECAR), *added))):
        raise ValueError("it would not read back")
    return written


def _properties(
    facts: list[Fact], present: Mapping[str, Value], held: FactSet, size: tuple[int, int]
) -> Iterator[xmp.Property]:
    """The new values for facts of one name. A list gets the picture's own entries as well."""
    name, within, value = facts[-1].name, facts[-1].within, facts[-1].value or Value()
    before = present.get(name, Value())
    known = [
        fact.value
        for fact in held.named(name)
        if fact.value and fact.within and xmp.can_be_written(fact.value)
    ]
    if name == KEYWORD and within:
        yield from _keyword_lists([[step.text for step in path.items] for path in known], present)
    elif name in REGION_LISTS:
        listed = before.field(REGION_LISTS[name])
        placed = FactSet(property_facts([(name, before)], Origin.SIDECAR))
        new = [f.value for f in held.named(name) if f.value and not placed.holds(f)]
        fields = dict(before.fields) | {REGION_LISTS[name]: _united(listed, new, Form.BAG)}
        if name == FACES:
            fields.setdefault(*dimensions(size))
        yield name, xmp.struct(fields)
    elif within is Form.ALT:
        by_language = {item.language: item for item in reversed(known)}
        for item in _items(before):
            if not harmless.says_nothing(name, item):
                language = item.language or xmp.DEFAULT_LANGUAGE
                by_language[language] = replace(item, language=language)
        order = sorted(by_language, key=lambda each: (each != xmp.DEFAULT_LANGUAGE, each))
        texts = xmp.array(Form.ALT, (by_language[language] for language in order))
        yield name, texts
        if name == CAPTION:  # or Immich would show the one in the picture's EXIF
            yield "tiff:ImageDescription", texts
    elif within:
        yield name, _united(before, known, within)
    elif name in PAIRS:
        yield from value.fields
    else:
        yield name, value


def dimensions(size: tuple[int, int]) -> xmp.Property:
    """The field that says for which picture a list of faces was written."""
    measures = {"stDim:w": size[0], "stDim:h": size[1], "stDim:unit": "pixel"}
    value = xmp.struct({key: Value(str(n)) for key, n in measures.items()})
    return "mwg-rs:AppliedToDimensions", value


def _items(value: Value) -> tuple[Value, ...]:
    return (value,) if value.text else value.items


def _united(before: Value, items: list[Value], form: Form) -> Value:
    form = before.form if before.form in (Form.BAG, Form.SEQ) else form
    return xmp.array(form, dict.fromkeys((*_items(before), *items)))


def _keyword_lists(paths: list[list[str]], present: Mapping[str, Value]) -> Iterator[xmp.Property]:
    nested = {step for path in paths if len(path) > 1 for step in path}
    for name, form in _KEYWORD_FORMS.items():
        before, separator = present.get(name, Value()), KEYWORD_LISTS[name]
        listed = {keyword(item.text.split(separator)).meaning for item in _items(before)}
        wanted = [path for path in paths if "/".join(path) not in listed]
        if name == KEYWORD:
            entries = [path[-1] for path in wanted]
        else:
            paths_of_own = (path for path in wanted if len(path) > 1 or path[0] not in nested)
            entries = [
                separator.join(step.replace(separator, LOOK_ALIKES[separator]) for step in path)
                for path in paths_of_own
            ]
        yield name, _united(before, [Value(entry) for entry in entries if entry], form)


def _replaced(packet: bytes, changed: Mapping[str, Value]) -> bytes:
    """Cuts out the old values, and appends one description with the new ones."""
    outline = _Outline(packet, changed)
    # PhotoPrism reads the favourite only as an attribute.
    attributes = {name: value.text for name, value in changed.items() if name == FAVOURITE}
    elements = [(name, value) for name, value in changed.items() if name not in attributes]
    pieces, at = [], 0
    for start, end in sorted(outline.cuts):
        pieces.append(packet[at:start])
        at = end
    before_end = b"".join([*pieces, packet[at : outline.end]]).rstrip(b" ")
    description = xmp.description(elements, attributes, outline.about).encode()
    return before_end + description + b" " + packet[outline.end :]


class _Outline:
    """Where in a packet some properties are, and where its rdf:RDF ends."""

    def __init__(self, packet: bytes, names: Mapping[str, object]) -> None:
        self.cuts: list[tuple[int, int]] = []
        self.end, self.about = 0, ""
        self._packet, self._names = packet, names
        self._open: list[tuple[str, int]] = []
        self._cut_from: int | None = None  # an element ends where the next thing begins
        self._parser = parser = expat.ParserCreate(namespace_separator="}")
        parser.namespace_prefixes = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._finish
        parser.CommentHandler = lambda _: self._next()
        try:
            parser.Parse(packet, True)
        except expat.ExpatError as error:
            raise ValueError(error) from None

    def _next(self) -> int:
        at = self._parser.CurrentByteIndex
        if self._cut_from is not None:
            self.cuts.append((self._cut_from, at))
            self._cut_from = None
        return at

    def _is_in(self, *names: str) -> bool:
        return tuple(name for name, _ in self._open[-len(names) :]) == names

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        at = self._next()
        self._open.append((_name(tag), at))
        if self._is_in("rdf:RDF", "rdf:Description"):
            named = {_name(key): words for key, words in attributes.items()}
            self.about = self.about or named.get("rdf:about", "")
            spelt = {_spelling(key) for key in attributes if _name(key) in self._names}
            at += 1 + len(_spelling(tag))
            while found := _ATTRIBUTE.match(self._packet, at):
                at = found.end()
                if found[1] in spelt:
                    self.cuts.append(found.span())

    def _finish(self, _: str) -> None:
        at, (name, start) = self._next(), self._open.pop()
        if name == "rdf:RDF":
            self.end = at
        elif name in self._names and self._is_in("rdf:RDF", "rdf:Description"):
            self._cut_from = start


def _name(tag: str) -> str:
    """Expat gives the namespace, the local name and the prefix."""
    return xmp.name_of("{" + "}".join(tag.split("}")[:2])) if "}" in tag else tag


def _spelling(tag: str) -> bytes:
    return ":".join(reversed(tag.split("}")[1:])).encode()
