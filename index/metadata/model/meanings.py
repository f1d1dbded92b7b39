"""Turn a file's contents into facts, in which the same meaning has one name and one value."""

import re
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from xml.etree import ElementTree

from dedupd.index.metadata.model import harmless, xmp
from dedupd.index.metadata.model.contents import COLOUR, COMMENT, Contents, Origin
from dedupd.index.metadata.model.moments import Moment
from dedupd.index.metadata.model.xmp import Form, Value

TAKEN, CREATED = "exif:DateTimeOriginal", "xmp:CreateDate"
SAVED = "exif:DateTime"  # EXIF's time of the last save; no XMP property is read as this
KEYWORD, RATING, POSITION = "dc:subject", "xmp:Rating", "exif:GPSPosition"
TITLE, CAPTION, FAVOURITE = "dc:title", "dc:description", "fstop:favorite"
FACES, WINDOWS_FACES = "mwg-rs:Regions", "MP:RegionInfo"
REGION_LISTS = {FACES: "mwg-rs:RegionList", WINDOWS_FACES: "MPRI:Regions"}
# Each list of keywords, and what parts a keyword from its parent there.
KEYWORD_LISTS = {
    KEYWORD: "\0",
    "lr:hierarchicalSubject": "|",
    "digiKam:TagsList": "/",
    "mediapro:CatalogSets": "|",
    "MicrosoftPhoto:LastKeywordXMP": "/",
    "MicrosoftPhoto:LastKeywordIPTC": "/",
}
# What stands in such a list for its separator within a name, which must make no level.
LOOK_ALIKES = {"/": "\N{DIVISION SLASH}", "|": "\N{DIVIDES}"}
_AS_TYPED = str.maketrans({alike: typed for typed, alike in LOOK_ALIKES.items()})
_SYNONYMS = {
    "photoshop:DateCreated": TAKEN,
    "exif:DateTimeDigitized": CREATED,
    "tiff:ImageDescription": "dc:description",
    "acdsee:notes": "dc:description",
    "acdsee:caption": "dc:title",
    "acdsee:rating": RATING,
    "tiff:Artist": "dc:creator",
    "tiff:Copyright": "dc:rights",
    "exifEX:PhotographicSensitivity": "exif:ISOSpeedRatings",
    "aux:SerialNumber": "exifEX:BodySerialNumber",
    "aux:LensSerialNumber": "exifEX:LensSerialNumber",
    "aux:OwnerName": "exifEX:CameraOwnerName",
}
# Properties that mean something only together. Without the first, the second says nothing.
PAIRS = {POSITION: ("exif:GPSLatitude", "exif:GPSLongitude")} | {
    f"exif:GPS{name}": (f"exif:GPS{name}", f"exif:GPS{name}Ref")
    for name in ("Altitude", "Speed", "Track", "ImgDirection", "DestBearing", "DestDistance")
}
_PAIRED = {name for pair in PAIRS.values() for name in pair}
GPS_TIME = "exif:GPSTimeStamp"  # always in UTC
_TIMES = (TAKEN, CREATED, SAVED, GPS_TIME)
_IN_LANGUAGES = ("dc:title", "dc:description", "dc:rights", "xmpRights:UsageTerms", COMMENT)
# Lists whose items count one by one, even if they were written as a sequence or a single text.
_LISTS = {
    "dc:creator": Form.SEQ,
    "xmpMM:History": Form.SEQ,
    "darktable:colorlabels": Form.SEQ,
    "photoshop:SupplementalCategories": Form.BAG,
    "Iptc4xmpExt:PersonInImage": Form.BAG,
}
_STARS_OF_PERCENT = {"1": "1", "25": "2", "50": "3", "75": "4", "99": "5"}
_NUMBER = re.compile(r"[+-]?(0|[1-9]\d{0,29})(/[1-9]\d{0,29}|\.\d{1,30})?", re.A)
_COORDINATE = re.compile(
    r"(\d{1,9}),(\d{1,2}(?:\.\d{1,30})?)(?:,(\d{1,2}(?:\.\d{1,30})?))?([NESW]?)"
)
_LONGEST_CATEGORIES = 16 << 10


@dataclass(frozen=True, slots=True)
class Fact:
    """One thing that a file says. Another file holds it if it has that name and meaning."""

    name: str  # an XMP property's; or words, for what XMP has no property for
    meaning: Hashable
    shown: str
    value: Value | None = None  # as XMP writes it
    within: Form | None = None  # the kind of array of which it is one item
    origin: Origin = Origin.OTHER

    @property
    def label(self) -> str:
        if self.value is None:
            return self.name
        labels = {KEYWORD: "keywords", COMMENT: "a comment", **dict.fromkeys(REGION_LISTS, "faces")}
        return labels.get(self.name) or xmp.local_name(self.name)

    @property
    def slot(self) -> tuple[str, str] | None:
        """Facts of one slot contradict each other. The items of a list have none."""
        if self.within in (Form.BAG, Form.SEQ):
            return None
        return self.name, self.value.language if self.value else ""


def facts_of(contents: Contents) -> list[Fact]:
    """Those from XMP first, since programs prefer it where it differs from EXIF or IPTC."""
    facts = [
        fact
        for origin in Origin
        for fact in property_facts([p for o, p in contents.properties if o is origin], origin)
    ]
    facts = [fact for fact in facts if not _is_an_unset_date(fact)]
    facts += [Fact(*other) for other in contents.others]
    facts += [Fact("a rotation in its XMP", turn, turn) for turn in contents.turns_only_in_xmp()]
    return facts + [Fact(COLOUR, hint, hint) for hint in contents.colour_hints]


def _is_an_unset_date(fact: Fact) -> bool:
    """A device writes a time of day too. A person types 1 January for "some time that year"."""
    if not isinstance(date := fact.meaning, Moment):
        return False
    is_typed = fact.origin is not Origin.EXIF and "T" not in date.clock and date.clock > "1900"
    return date.is_never_meant if is_typed else date.is_unset


def property_facts(properties: Iterable[xmp.Property], origin: Origin) -> list[Fact]:
    paired: dict[str, Value] = {}
    facts: list[Fact] = []
    for name, value in properties:
        if name not in _PAIRED or value.form is not Form.TEXT:
            facts += _facts(_SYNONYMS.get(name, name), value)
        elif paired.setdefault(name, value) != value:
            facts += _facts(name, value)
    facts += _pairs(paired)
    # Android blanks a shared photo's GPS tags, and cameras without a fix write the same.
    if not any(fact.name == POSITION for fact in facts) and PAIRS[POSITION][0] in paired:
        facts = [f for f in facts if not f.name.startswith("exif:GPS") or not _is_blank(f.value)]
    return [replace(fact, origin=origin) for fact in facts]


def _is_blank(value: Value | None) -> bool:
    """Whether all its numbers are zero. A unit or direction beside one does not count."""
    texts = [] if value is None else value.texts()
    return all(re.fullmatch(r"0+(/\d+|\.0*)?|[KMNT]|1970-01-01T00:00:00Z", t) for t in texts)


def _pairs(found: dict[str, Value]) -> Iterator[Fact]:
    for name, pair in PAIRS.items():
        first, second = (found.get(part, Value()) for part in pair)
        if name == "exif:GPSAltitude" and second.is_empty:
            second = Value("0")
        value = xmp.struct(zip(pair, (first, second), strict=True))
        if name == POSITION:
            meaning = _degrees(first.text), _degrees(second.text)
            if any(meaning):
                shown = (f"{float(n):.14g}" if isinstance(n, Fraction) else n for n in meaning)
                yield Fact(name, meaning, ", ".join(shown), value)
        elif first.text not in ("", "0/0"):
            yield Fact(name, (_number(first.text), second.text), " ".join(value.texts()), value)


def position_properties(north: Fraction, east: Fraction) -> list[xmp.Property]:
    """None for a position of zero, which means "not set", or for one that is not on the globe."""
    if not (north or east) or abs(north) > 90 or abs(east) > 180:
        return []
    latitude = coordinate_text(abs(north), "S" if north < 0 else "N")
    longitude = coordinate_text(abs(east), "W" if east < 0 else "E")
    return list(zip(PAIRS[POSITION], map(Value, (latitude, longitude)), strict=True))


def coordinate_text(degrees: Fraction, side: str) -> str:
    """As XMP writes it, to well below a millimetre."""
    whole, rest = divmod(round(degrees * 60 * 10**12), 60 * 10**12)
    minutes = f"{Decimal(rest).scaleb(-12):.12f}".rstrip("0")
    return f"{whole},{minutes}{'0' if minutes.endswith('.') else ''}{side}"


def _degrees(words: str) -> Fraction | str:
    if not (found := _COORDINATE.fullmatch(words)):
        return _number(words)
    degrees = sum(Fraction(found[n + 1] or 0) / 60**n for n in range(3))
    return Fraction(-degrees if found[4] in ("S", "W") else degrees)


def _number(words: str) -> Fraction | str:
    return Fraction(words) if _NUMBER.fullmatch(words) else words


def _facts(name: str, value: Value) -> Iterator[Fact]:
    if name == "MicrosoftPhoto:Rating" and value.text in _STARS_OF_PERCENT:
        name, value = RATING, Value(_STARS_OF_PERCENT[value.text])
    if harmless.says_nothing(name, value):
        return
    is_text = value.form is Form.TEXT
    items = (value,) if is_text else value.items
    are_texts = not value.text and bool(items) and all(i.form is Form.TEXT for i in items)
    if name in KEYWORD_LISTS and (is_text or are_texts):
        yield from (keyword(i.text.split(KEYWORD_LISTS[name])) for i in items if i.text)
    elif name == "acdsee:categories" and (paths := _categories(value.text)) is not None:
        yield from map(keyword, paths)
    elif name in REGION_LISTS and _has_plain_regions(name, value):
        yield from (item_fact(name, i) for i in value.field(REGION_LISTS[name]).items)
    elif name in _TIMES and is_text and (time := Moment.parse(value.text)):
        if name == GPS_TIME and "T" in time.clock:
            time = replace(time, zone="+00:00")
        if not time.clock.startswith("0000"):
            yield moment_fact(name, time)
    elif (within := _list_form(name, value)) and (is_text or (items and not value.text)):
        for item in items:
            if within is Form.ALT and not item.language:
                item = replace(item, language=xmp.DEFAULT_LANGUAGE)
            if not harmless.says_nothing(name, item):
                yield _fact(name, item, within)
    elif value.text != "0/0" or not name.startswith("exif"):
        yield _fact(name, value)


def _list_form(name: str, value: Value) -> Form | None:
    if name in _IN_LANGUAGES or (value.form is Form.ALT and all(i.language for i in value.items)):
        return Form.ALT
    return _LISTS.get(name, Form.BAG if value.form is Form.BAG else None)


def item_fact(name: str, item: Value) -> Fact:
    return _fact(name, item, Form.BAG)


def _fact(name: str, value: Value, within: Form | None = None) -> Fact:
    is_numeric = name == RATING or (name.startswith("exif") and name != COMMENT)
    texts = list(value.texts())
    if name in REGION_LISTS:
        texts.sort(key=lambda words: words[0].isdigit() or words in ("Face", "normalized"))
    return Fact(name, _meaning(value, is_numeric), ", ".join(texts[:8]), value, within)


def _meaning(value: Value, is_numeric: bool) -> Hashable:
    words = _number(value.text) if is_numeric else value.text
    items = [_meaning(item, is_numeric) for item in value.items]
    fields = tuple((name, _meaning(field, is_numeric)) for name, field in value.fields)
    return (
        words,
        value.language,
        frozenset(items) if value.form is Form.BAG else tuple(items),
        fields,
    )


def moment_fact(name: str, moment: Moment) -> Fact:
    shown = moment.clock.replace("-", ":").replace("T", " ") + str(moment)[len(moment.clock) :]
    return Fact(name, moment, shown, Value(str(moment)))


def keyword(path: list[str]) -> Fact:
    """`path` ends with the keyword, after its parents."""
    steps = [xmp.text(step.translate(_AS_TYPED)) for step in path]
    joined = "/".join(step.text for step in steps)
    return Fact(KEYWORD, joined, joined, xmp.array(Form.SEQ, steps), Form.BAG)


def _categories(listing: str) -> list[list[str]] | None:
    """ACDSee's keywords, which digiKam writes too, are XML inside a text."""

    def paths(element: ElementTree.Element, above: list[str]) -> Iterator[list[str]]:
        for child in element:
            path = [*above, child.text or ""]
            yield from paths(child, path) if len(child) else [path]

    with suppress(ElementTree.ParseError, RecursionError):
        # Each keyword repeats its parents, so a longer one is compared only as a text.
        if listing.startswith("<Categories") and len(listing) <= _LONGEST_CATEGORIES:
            return list(paths(ElementTree.fromstring(listing), []))
    return None


def _has_plain_regions(name: str, value: Value) -> bool:
    """Whether each region is whole by itself: given in shares of the picture, not in pixels."""
    regions = value.field(REGION_LISTS[name])
    beside = {"mwg-rs:AppliedToDimensions", "MPRI:DateRegionsValid", REGION_LISTS[name]}
    units = {region.field("mwg-rs:Area").field("stArea:unit").text for region in regions.items}
    is_list = value.form is Form.STRUCT and not (value.text or regions.text or regions.fields)
    return (
        is_list and {field for field, _ in value.fields} <= beside and units <= {"normalized", ""}
    )
