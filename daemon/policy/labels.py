"""A folder's name is often a picture's only caption. Tell such a label from an empty name."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from dedupd.daemon.policy import empty_words, names
from dedupd.daemon.policy.code_pages import is_garbled, spells
from dedupd.daemon.policy.discarded import is_short_lived
from dedupd.daemon.policy.files import File, Label
from dedupd.daemon.system.paths import folded, relative, slashed, steps_of

# As 100APPLE, the folders of camcorders and discs, and an Android app's.
_CAMERAS_FOLDER = re.compile(
    r"(?!(?:19|20)\d\d\D)\d{3}(?:[0-9A-Z_]{5}|_[a-z]{4})|AVCHD|BDMV|M4ROOT|XDROOT|MP_ROOT|BPAV|CLPR"
    r"|SD_VIDEO|VIDEO_TS|DVD_RTAV|PRG[0-9A-F]{3}|PANA_GRP|CONTENTS|SUB|THMBNL|(?:com|org|net)\.[\w.]+"
)
_SERIAL = re.compile(r"[\da-f]{12,}|[\da-f]{8}(?:-[\da-f]{4,})+", re.IGNORECASE)
_CAMEL_CASE = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_POSSESSIVE = re.compile(r"['’`´]s\b")
_FULL = r"(?:18[4-9]\d|19\d\d|20\d\d)"
_YEAR = re.compile(rf"(?<!\d){_FULL}(?=(?:\d\d){{0,2}}(?!\d))|(?<=(?<!\d)\d{{4}}){_FULL}(?!\d)")
_SHORT_YEAR = re.compile(r"(?<!\d)\d\d(?=(?:\d{4})?(?![^\W_]))")  # `Xmas 98` and `980704 Rome`
_FILES_NAME = re.compile(r"\.[a-z]\w{1,3}$", re.IGNORECASE)
_WORD = re.compile(r"\d+(?:st|nd|rd|th)\b|[^\d ]{2,}")
_PHOTOS = re.compile(rf"photos|fotos|{empty_words.TOP_FOLDER.pattern}")
_NEW_YEAR = re.compile(r"new[ _-]?years?", re.IGNORECASE)
_COUNTER = re.compile(
    r"(?<![^/ ])(?:[A-Z_]{3,4}|\d{3}|(?i:img|dsc.?))_?E?\d{4}(?!\d|-\d\d-)"
    r"(?=[^/]*\.\w+(?: /|$))"
)
_NUMBERED = re.compile(r"([^\W\d_]{2,}) (\d{1,3})(?![\d-]|\.\S)")  # as in `Gran turns 80`
# General words that still tell one name from another, as in `Aunt May` and `Aunt June`.
_OPPOSITES = ({"before", "after"}, {"april", "may", "june", "august"})
# They count beside one other word, as in `New York` and `Uncle Jan`.
_QUALIFIERS = {"new", "old", "jan", "julio", "avril", "mai"}.union(*_OPPOSITES)
_FEWEST_WORDS = 2
_MOST_WORDS_OF_OWNERS = 2  # as in `Backup of Ann and Joe`; more make a caption


def names_on_the_way(steps: Iterable[str]) -> list[str]:
    """Of a folder's `steps`, those below any top folder or home folder. The nearest comes first."""
    found, names = list[str](), list(steps)
    for turn, name in reversed(list(enumerate(names))):
        above = label_of(names[turn - 1]) if turn else None
        if not (above and is_an_event(above)):  # as in `Wedding 1998/Pictures`
            is_among_photos = any(_PHOTOS.fullmatch(folded(each)) for each in names[:turn])
            if found and not is_among_photos and _is_a_home(name, found[-1]):
                return found[:-1]
            if empty_words.TOP_FOLDER.fullmatch(folded(name)):
                break
        found.append(name)
    return found


def is_an_event(label: Label) -> bool:
    """It says more than the name of a person would."""
    return bool(label.years) or len(label.words) > _MOST_WORDS_OF_OWNERS


def _is_a_home(parent: str, name: str) -> bool:
    """`home/kitchen renovation` is none. Only Windows names an account with several words."""
    if not empty_words.HOMES.fullmatch(parent):
        return False
    label = label_of(name)
    return not (label and (label.years or (label.is_a_loss and parent.startswith("home"))))


def labels_in(steps: Iterable[str]) -> tuple[Label, ...]:
    """The nearest name that says something, and any higher one that has a year as well.

    One word, as in `Lake Como/Best`, does not hide the caption above it. A short one may also be
    the name of a whole tree, so it does not count against a keeper in the same folders.
    """
    found = list(filter(None, map(label_of, names_on_the_way(steps))))
    caption = [each for each in found if each.is_a_loss][:1]
    hidden = (e if is_an_event(e) else replace(e, may_name_a_backup=True) for e in caption)
    hidden = (each for each in hidden if each.name != found[0].name)
    return tuple(dict.fromkeys([*found[:1], *hidden, *(each for each in found[1:] if each.years)]))


@lru_cache(maxsize=4096)
def label_of(folder_name: str) -> Label | None:
    """Dates, numbers, cameras' folders, devices, temporary places and general words give none."""
    name = names.without_copy_marks(folder_name)
    if is_garbled(name):
        return Label(name, (name,), tuple(years_in(name)), is_a_loss=True)
    if is_made_up(name) or is_short_lived(name) or names.is_a_place(name):
        return None
    words, telling = _words_in(empty_words.GENERAL_PART.sub(" ", name)), _telling_words(name)
    years, is_backup = tuple(_years_in(name)), is_a_backups(name)
    # `Kingston 2019` may be a trip as well as a USB stick.
    may_be_a_trip = years and len(words) == 1 and empty_words.NAMESAKE.fullmatch(words[0])
    if has_device := names_a_device(name) and not may_be_a_trip:
        telling = [word for word in telling if not _is_of_a_device(word)]
    # One word beside a device is its owner, unless with a year it names a trip.
    has_owner = has_device and (not years or bool(_POSSESSIVE.search(name)))
    if sum(not word[0].isdigit() for word in telling) <= has_owner:  # an ordinal is a day
        return None
    # A backup's year is that of the copying, unless it is beside a word as in `Italy 2012 USB`.
    before, after = (around := _YEAR.split(name))[0], around[-1]
    beside = _words_in(before)[-1:] if before else _words_in(after)[:1]
    is_beside_a_word = len(after) > 1 and any(word in telling for word in beside)
    count = names.count_of_words(telling if is_backup else words)
    return Label(
        name,
        tuple(telling),
        years if is_beside_a_word or not is_backup else (),
        is_a_loss=count >= _FEWEST_WORDS or bool(years),
        may_name_a_backup=is_backup and count <= _MOST_WORDS_OF_OWNERS,
    )


def says_something(folder_name: str) -> bool:
    return bool(label_of(folder_name)) and not names.is_passing(folder_name)


def is_general(folder_name: str) -> bool:
    """Whether a tree below it may be a mere copy, as below `Old`, `Backup` or `Photos`."""
    words = names.in_words(folder_name)
    is_a_top = words in ("photos", "fotos", "pictures", "bilder")
    is_plain = not re.search(r"\d", folder_name) and (is_a_top or names.is_unsorted(folder_name))
    return names.is_passing(folder_name) or bool(is_plain)


def is_made_up(folder_name: str) -> bool:
    """By a camera, or as a serial number."""
    return bool(_CAMERAS_FOLDER.fullmatch(folder_name) or _SERIAL.fullmatch(folder_name))


def names_a_device(folder_name: str) -> bool:
    """`Fuji` and `Ann's Mac` do, but `Mount Fuji` and `Mac's birthday` do not."""
    telling = _telling_words(folder_name)
    devices = list(filter(_is_a_device, telling))
    if not (devices and all(map(empty_words.NAMESAKE.fullmatch, devices))):
        return bool(devices)
    owners = [word for each in _POSSESSIVE.split(folder_name)[:-1] for word in _words_in(each)[-1:]]
    return all(_is_of_a_device(word) != (word in owners) for word in telling)


def years_in(folder_name: str) -> list[str]:
    return _YEAR.findall(folder_name)


@lru_cache(maxsize=4096)
def is_a_backups_name(folder_name: str) -> bool:
    """By the word for it, and not as a computer's name is."""
    return any(map(empty_words.BACKUP.fullmatch, _words_in(folder_name)))


def is_a_backups(folder_name: str) -> bool:
    kinds = [empty_words.BACKUP, *([empty_words.COMPUTER] if names_a_device(folder_name) else [])]
    words = _words_in(folder_name)
    pairs = [*map("".join, pairwise(words))]  # as in `Back up`
    has_part = names.is_unspaced(folder_name) and names.is_passing(folder_name)
    has_disk = any(map(empty_words.COMPUTER.fullmatch, pairs))  # as in `Hard drive`
    return has_part or has_disk or any(k.fullmatch(w) for w in (*words, *pairs) for k in kinds)


def can_be_written(name: str, has_guessed_letters: bool) -> bool:
    """A name in an unknown code page is no fact."""
    is_text = not re.search("[\x00-\x08\x0b-\x1f\ud800-\udfff]", name)
    return is_text and (name.isascii() or not has_guessed_letters)


def lacking(labels: Iterable[Label], texts: Iterable[str]) -> list[Label]:
    """Those that have a word or a year which is in none of the `texts`."""
    text = slashed(" / ".join(texts))
    whole, words = (
        folded(text),
        {
            *_words_in(text),
            *_words_in(text.lower()),
            *_words_in(empty_words.GENERAL_PART.sub(" ", text)),
            *(y for step in _COUNTER.sub("", text).split("/") for y in _years_in(step.strip())),
        },
    )

    def has(word: str) -> bool:
        if is_garbled(word) and spells(text, word):
            return True
        return word in words or (names.is_unspaced(word) and word in whole)

    def is_contradicted(label: Label) -> bool:
        own = set(_words_in(label.name))
        ours, theirs = (set(_NUMBERED.findall(each)) for each in (folded(label.name), whole))
        is_renumbered = {word for word, _ in ours - theirs} & {word for word, _ in theirs - ours}
        is_opposite = any(own & each - words and words & each - own for each in _OPPOSITES)
        is_half = len(label.words) == 1 and not label.years and own & _QUALIFIERS - words
        return bool(is_renumbered or is_opposite or is_half)

    return [e for e in labels if not all(map(has, (*e.words, *e.years))) or is_contradicted(e)]


def at_stake(file: File, keeper: File) -> list[Label]:
    """The file's labels that would be a loss, and that the keeper's path does not have."""
    if keeper.place.is_source:  # an import writes them, once it knows where the keeper goes
        return []
    labels = [each for each in file.place.folder_labels if each.is_a_loss]
    labels = [each for each in labels if each not in keeper.place.folder_labels]
    if any(each.may_name_a_backup for each in labels) and _mirrors(file, keeper):
        labels = [each for each in labels if not each.may_name_a_backup]
    return lacking(labels, [keeper.lasting_path]) if labels else []


def _mirrors(file: File, keeper: File) -> bool:
    """Whether the file lies in all the folders that the keeper does, below its indexed folder."""
    theirs = steps_of(folded(relative(keeper.place.folder, keeper.place.top)))
    return bool(theirs) and steps_of(folded(file.path))[-1 - len(theirs) : -1] == theirs


def _is_a_device(word: str) -> bool:
    return bool(empty_words.COMPUTER.fullmatch(word) or empty_words.CAMERA.fullmatch(word))


def _is_of_a_device(word: str) -> bool:
    return _is_a_device(word) or bool(empty_words.MODEL.fullmatch(word))


def _years_in(name: str) -> list[str]:
    """In the digits of any script. Beside a word, any two digits may be one."""
    name = re.sub(r"[^\D0-9]", lambda digit: str(int(digit[0])), name)
    if (years := _YEAR.findall(name)) or _FILES_NAME.search(name):
        return years
    short = _SHORT_YEAR.findall(name)
    short = short if short and _telling_words(name) and not names_a_device(name) else []
    return [("20" if each < "40" else "19") + each for each in short]


def _telling_words(name: str) -> list[str]:
    words = _words_in(empty_words.GENERAL_PART.sub(" ", name))
    return [word for word in words if not empty_words.GENERAL.fullmatch(word)]


def _words_in(name: str) -> list[str]:
    """Each has two letters or more. `LakeComo` is two, and `MacBook` is one."""

    def parts(run: str) -> Iterator[str]:
        is_known = _is_a_device(word := folded(run)) or empty_words.GENERAL.fullmatch(word)
        return map(folded, [run] if is_known else _CAMEL_CASE.split(run))

    name = _NEW_YEAR.sub("newyear", name)  # each of its words alone says nothing
    runs = _WORD.findall(names.spaced(_POSSESSIVE.sub("", unicodedata.normalize("NFC", name))))
    return [word for run in runs for word in parts(run)]
