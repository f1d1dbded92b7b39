"""The date in the names of a picture's folders. It is used for filing, and is never written."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date

from dedupd.daemon.policy import labels
from dedupd.daemon.system.paths import folded

_Y = r"(?P<year>18[4-9]\d|19\d\d|20\d\d)"
_MONTH_NAMES = (
    "jan|january|januar|januari|janvier|enero|gennaio|janeiro|январь",
    "feb|february|februar|februari|février|febrero|febbraio|fevereiro|февраль",
    "march|märz|maart|marzo|março|март",  # `mar` is the sea, and `mars` a planet
    "apr|april|avril|abril|aprile|апрель",
    "may|mai|mei|maj|mayo|maggio|maio|май",
    "jun|june|juni|juin|junio|giugno|junho|июнь",
    "jul|july|juli|juillet|julio|luglio|julho|июль",
    "aug|august|augustus|augusti|août|agosto|август",
    "sep|sept|september|septembre|septiembre|settembre|setembro|сентябрь",
    "oct|okt|october|oktober|octobre|octubre|ottobre|outubro|октябрь",
    "nov|november|novembre|noviembre|novembro|ноябрь",
    "dec|dez|december|dezember|décembre|diciembre|dicembre|dezembro|декабрь",
)
_MONTHS = {name: n for n, row in enumerate(_MONTH_NAMES, 1) for name in row.split("|")}
_NAMED = rf"(?P<month>{'|'.join(_MONTHS)})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
# The most precise first. `04-05-2014` gives only its year, since America puts the month first.
_DATES = [
    re.compile(pattern)
    for pattern in (
        rf"(?<!\d){_Y}(?P<mark>[-_. ]?)(?P<month>\d\d)(?P=mark)(?P<day>\d\d)(?!\d)",
        rf"(?<!\d){_Y}[年년] ?(?P<month>\d\d?)[月월](?: ?(?P<day>\d\d?)[日일])?",
        rf"(?<!\d)(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_Y}(?!\d)",
        rf"(?<!\w)(?:{_DAY} )?{_NAMED},? {_Y}(?!\d)",
        rf"(?<!\w){_NAMED} {_DAY},? {_Y}(?!\d)",
        rf"(?<!\d){_Y}[-_.](?P<month>\d\d)(?!\d)",
        rf"(?<!\d){_Y}[-_ ]+{_NAMED}$",
        rf"(?<!\d)(?<!\dx){_Y}(?![\d'’]|s\b|er\b|[dp]\b|x\d| ?px)",  # no decade, model or size
    )
]
_ANY_YEAR = re.compile(rf"(?<!\d){_Y}(?!\d)")
_SIZE = re.compile(r"(?<!\d)1920[_ -]1[02]\d0(?!\d)|^(?:max|web|size|small)[_ -]?(?:1920|2000)$")
# People name a folder by the day. Snapshots, downloads and imports add the time of their making.
_WITH_A_TIME = re.compile(
    rf"{_Y}(?:[-_.]?\d\d){{2}}(?:[-_T]\d{{4}}|[-_ T]\d\d(?:[-_.:]?\d\d){{2}})"
)
_MODEL = re.compile(r"(?<![a-z\d])([a-z]+)-?\d{4}(?![-_.]?\d)")  # as in `D2000`
_MONTH_ALONE = re.compile(rf"(?P<month>\d\d?)(?:[-_ ]+(?:{'|'.join(_MONTHS)}))?|(?P<name>\w+)")


def date_in(steps: Iterable[str]) -> str:
    """As `1974`, `1974-07` or `1974-07-14`, from the nearest folder that has one; or nothing."""
    on_the_way = labels.names_on_the_way(steps)
    names = [folded(name) for name in on_the_way if not _is_a_machines(name)]
    for turn, name in enumerate(names):
        if not (parts := _parts_in(name)) or _is_a_backups(name):
            continue
        is_a_snapshot = parts[1:] and not labels.label_of(name)
        if is_a_snapshot and any(map(_is_a_backups, names[turn + 1 : turn + 2])):
            continue
        if not parts[1:] and name.isdigit():
            parts = _valid([*parts, *_month_and_day(names[:turn][::-1])])
        return "-".join(f"{part:02}" for part in parts)
    return ""


def _is_a_backups(name: str) -> bool:
    """`Italy 2012 USB` has the year of the trip, and the desktop is a place to work."""
    label = labels.label_of(name)
    return labels.is_a_backups(name) and name != "desktop" and not (label and label.years)


def _is_a_machines(name: str) -> bool:
    """A camera's or PhotoRec's folder, or one that a program named for the time of its making."""
    is_a_programs = _WITH_A_TIME.search(name) or name.startswith("recup_dir.")
    return bool(is_a_programs or (labels.is_made_up(name) and not re.match("19|20", name)))


def _parts_in(name: str) -> list[int]:
    has_device = labels.names_a_device(name)
    name = _MODEL.sub(lambda found: "" if has_device or len(found[1]) == 1 else found[0], name)
    if len(set(_ANY_YEAR.findall(name))) > 1 or _SIZE.search(name):  # a span, or pixels
        return []
    for found in filter(None, (each.search(name) for each in _DATES)):
        said = (found.groupdict().get(part) for part in ("year", "month", "day"))
        parts = [_MONTHS.get(part) or int(part) for part in said if part]
        # `2011-12` may be a winter or a school year.
        is_a_span = len(parts) == 2 and found["month"] == f"{(parts[0] + 1) % 100:02}"
        is_a_serial = found[0].isdigit() and parts[1:] and _valid(parts) != parts
        if not is_a_serial:
            return _valid(parts[:1] if is_a_span and labels.label_of(name) else parts)
    return []


def _month_and_day(below_a_year: list[str]) -> list[int]:
    """As in `2014/05/04` and `2014/May`."""
    if not (found := below_a_year and _MONTH_ALONE.fullmatch(below_a_year[0])):
        return []
    month = int(found["month"]) if found["month"] else _MONTHS.get(found["name"], 0)
    return [month, *(int(day) for day in below_a_year[1:2] if re.fullmatch(r"\d\d", day))]


def _valid(parts: list[int]) -> list[int]:
    """As many of them as make a date that has come."""
    for known in (parts[:count] for count in range(len(parts), 0, -1)):
        with suppress(ValueError):
            if date(*[*known, 1, 1][:3]) <= date.today():
                return known
    return []
