"""The names that programs give to a picture's sidecars, clips and RAW files.

Any name that could be a variant of the picture's counts here, since a file that is missed would
be orphaned. `claims` then decides which of them do belong.
"""

import os
import re
import unicodedata
from collections.abc import Iterator
from enum import IntEnum

from dedupd.daemon.system.paths import folded, relative, slashed
from dedupd.index.formats import MEDIA_SUFFIXES, RAW_SUFFIXES, VIDEO_SUFFIXES, suffix_of

_EDITS = "xmp aae pp3 dop on1 acr cos comask arp nksc dr4 vrd rrdata dtdata"
_VIDEO_NOTES = "thm lrv lrf moi srt"  # thumbnails, small proxies, and the camera's notes
_OTHER_SIDECARS = "json txt xml yml yaml icm lcc mie exv wav mp mv caption tfw jgw pgw wld"
EDIT_SUFFIXES, _VIDEO_NOTE_SUFFIXES, SIDECAR_SUFFIXES = (
    frozenset("." + name for name in each.split())
    for each in (_EDITS, _VIDEO_NOTES, f"{_EDITS} {_VIDEO_NOTES} {_OTHER_SIDECARS}")
)
APPLE_DOUBLE = "._"  # macOS puts this before a file's name, for a file with its attributes
FOLLOWING_SUFFIXES = SIDECAR_SUFFIXES | RAW_SUFFIXES | VIDEO_SUFFIXES
# Other kinds of file have these suffixes too, so a video that has one is known by its content.
_NAMED_IN_SIDECARS = MEDIA_SUFFIXES | {".mts", ".ts", ".mod", ".dv", ".360"}
# The folders beside a picture in which Capture One, NX Studio and gThumb keep its sidecars.
SIDECAR_FOLDERS = ("CaptureOne", "NKSC_PARAM", ".comments")
_SIDECAR_FOLDER = re.compile(r"(?:^|/)(captureone/settings\d*|nksc_param|\.comments)$", re.I)

_SUPPLEMENT = ".supplemental-metadata"
_TAKEOUT_LIMIT = 46  # characters before ".json"
_TAKEOUT_LIMITS = (45, 46, 47)  # exports differ by one
SHORTEST_CUT = min(_TAKEOUT_LIMITS)
_EDITED = (
    "edited|effects|smile|mix|bearbeitet|bewerkt|edytowane|modificato|modifié|ha editado|editado"
    "|editat|redigeret|redigert|redigerad|muokattu|編集済み|已修改|изменено"
)
_NUMBER = re.compile(r"\(\d+\)$")
_APPLE_VARIANT = re.compile(r"^img_[eo](?=\d)")
_EDIT = re.compile(rf"[-_]({_EDITED})(?=(\(\d+\))?$)")
_PIXEL_MARKS = re.compile(
    r"(\.(mp|cover|original|night|portrait|pano|photosphere|[a-z_]{1,20}-\d\d)){1,4}(~\d+)?$", re.I
)
_CLIP = re.compile(r"_hevc$")
_DARKTABLE_VERSION = re.compile(r"_\d\d$")
_ORIGINAL_ADJUSTMENTS = re.compile(r"^img_o|_o$")
_NUMBERED_CLIP = re.compile(r"(?<=^\.m[pv])~\d+$")  # Takeout's PXL_1.MP~2
_GOPRO_PROXY = re.compile(r"gl(\w\w\d{4})")  # GL010001.LRV is of GX010001.MP4 or GH010001.MP4
_SONY_NOTES = re.compile(r"(?<=.)m\d\d$")  # C0001M01.XML is of C0001.MP4


class Rank(IntEnum):
    """A file goes where a file of a lower rank and the same name goes."""

    STILL = 0
    RAW = 1
    VIDEO = 2
    SIDECAR = 3


def _suffix(path: str) -> str:
    suffix = suffix_of(path)
    return _NUMBERED_CLIP.sub("", suffix) if "~" in suffix else suffix


def rank_of(path: str) -> Rank:
    if (suffix := _suffix(path)) in SIDECAR_SUFFIXES:
        return Rank.SIDECAR
    return (
        Rank.RAW
        if suffix in RAW_SUFFIXES
        else Rank.VIDEO
        if suffix in VIDEO_SUFFIXES
        else Rank.STILL
    )


def is_sidecar(path: str) -> bool:
    return _suffix(path) in SIDECAR_SUFFIXES


def follows(path: str) -> bool:
    """Whether this kind of file goes where a still of its name goes."""
    return _suffix(path) in FOLLOWING_SUFFIXES


def is_a_videos_note(path: str) -> bool:
    return suffix_of(path) in _VIDEO_NOTE_SUFFIXES


def is_apple_double(path: str) -> bool:
    return os.path.basename(path).startswith(APPLE_DOUBLE)


def apple_double_of(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder, APPLE_DOUBLE + name)


def is_named_for(companion: str, file: str) -> bool:
    """Whether it bears the whole of that file's name, as `a.jpg.xmp` does."""
    return folded(os.path.basename(companion)).startswith(folded(os.path.basename(file)) + ".")


def role_of(path: str) -> str:
    """What a companion is to its picture, whatever the picture is called."""
    if is_apple_double(path):
        return APPLE_DOUBLE
    stem, suffix = own_stem(os.path.basename(path)), _suffix(path)
    is_original = suffix == ".aae" and _ORIGINAL_ADJUSTMENTS.search(stem)
    return f"{suffix} original" if is_original else suffix


def picture_folder(path: str) -> str:
    """The folder of the pictures that a file at `path` may belong to."""
    folder = os.path.dirname(path)
    if is_sidecar(path) and (found := _SIDECAR_FOLDER.search(slashed(folder))):
        return os.path.dirname(folder[: found.start(1)])
    return folder


def own_stem(name: str) -> str:
    return os.path.splitext(folded(name))[0]


def is_edit_of(edit: str, original: str) -> bool:
    """As `a-edited.jpg` is of `a.jpg`, and `IMG_E1.JPG` of `IMG_1.HEIC`."""
    name, stem = os.path.basename(edit), own_stem(os.path.basename(original))
    return stem != own_stem(name) and stem in whole_stems_of(name)


def is_version_of(stem: str, pictures_stem: str) -> bool:
    """Whether it is the picture's stem, or that of one of darktable's duplicates of it."""
    return os.path.basename(pictures_stem) in (stem, _DARKTABLE_VERSION.sub("", stem))


def file_named_by(sidecar: str) -> tuple[str, str]:
    """The stem and suffix of the picture in a name such as `a.jpg.xmp`; or two empty texts."""
    stem = own_stem(os.path.basename(sidecar))
    inner = [each for each in re.finditer(r"\.[^\W_]+", stem) if each[0] in _NAMED_IN_SIDECARS]
    return (stem[: inner[-1].start()], inner[-1][0]) if inner else ("", "")


def number_of(path: str) -> str:
    """The `(2)` by which Takeout tells apart files that would have one name."""
    return found[0] if (found := _NUMBER.search(os.path.splitext(path)[0])) else ""


def is_cut_short(path: str) -> bool:
    """Whether it is a JSON file whose name is as long as Takeout lets one be."""
    stem, suffix = os.path.splitext(unicodedata.normalize("NFC", os.path.basename(path)))
    if suffix.lower() != ".json":
        return False
    plain = _NUMBER.sub("", stem)
    is_at_limit = len(plain) in _TAKEOUT_LIMITS or _utf16_units(plain) in _TAKEOUT_LIMITS
    return is_at_limit and not file_named_by(path)[1]


def _utf16_units(name: str) -> int:
    return len(name) + sum(letter > "\uffff" for letter in name)


def stems_before_takeout(picture: str) -> set[str]:
    """What it may have been called before Takeout numbered it, or marked it as an edit."""
    stems = whole_stems_of(os.path.basename(picture))
    return stems | {_NUMBER.sub("", stem) for stem in stems}


def names_after_takeout(title: str, notes: str) -> list[str]:
    """What Takeout may have called the picture that `notes` gives this title, likeliest first."""
    if not own_stem(title + ".").startswith(_NUMBER.sub("", own_stem(notes))):
        return []
    stem, suffix = os.path.splitext(title)
    stems = stem, stem[: max(_TAKEOUT_LIMITS)], stem[:_TAKEOUT_LIMIT]
    found = (each + number + suffix for each in stems for number in (number_of(notes), ""))
    return list(dict.fromkeys(found))


def stems_of(name: str) -> set[str]:
    """Two files of one `picture_folder` are related if they share one of these.

    The store files held pictures under their stems, so a name may gain stems but never lose one.
    """
    stems = whole_stems_of(name)
    if _utf16_units(name) >= SHORTEST_CUT and not is_sidecar(name):
        stems.update(map(folded, _cut_by_takeout(name)), [folded(name)[:_TAKEOUT_LIMIT]])
    return stems


def whole_stems_of(name: str) -> set[str]:
    """Without the beginnings of a long name, by which it is tied only to Takeout's JSON."""
    stem, suffix = own_stem(name), _suffix(name)
    stems = {stem}
    if suffix in SIDECAR_SUFFIXES:
        stems.update(_stems_in_sidecar(stem, suffix))
    elif suffix in VIDEO_SUFFIXES:
        stems.add(_CLIP.sub("", stem))
    for variant in (_EDIT, _PIXEL_MARKS):
        stems |= {variant.sub("", each) for each in stems}
    stems |= {_APPLE_VARIANT.sub("img_", each) for each in stems}
    return stems - {""} or {stem}


def _stems_in_sidecar(stem: str, suffix: str) -> Iterator[str]:
    number = found[0] if suffix == ".json" and (found := _NUMBER.search(stem)) else ""
    for inner in re.finditer(r"\.[^\W_]+", stem):
        if (
            inner[0] in _NAMED_IN_SIDECARS
        ):  # a.jpg.supplemental-metadata(1).json belongs to a(1).jpg
            yield stem[: inner.start()] + number
            if suffix == ".xmp":
                yield _DARKTABLE_VERSION.sub("", stem[: inner.start()])
    if suffix in (".lrv", ".thm") and (proxy := _GOPRO_PROXY.fullmatch(stem)):
        yield from (start + proxy[1] for start in ("gx", "gh"))
    if suffix == ".xml":
        yield _SONY_NOTES.sub("", stem)
    if suffix == ".aae":
        yield stem.removesuffix("_o").replace("img_o", "img_", 1)
    if suffix == ".json":
        plain = stem.removesuffix(number)
        before, dot, last = plain.rpartition(".")
        if dot and _SUPPLEMENT.startswith(dot + last):
            yield before + number
        if _utf16_units(plain) >= SHORTEST_CUT:  # names that were cut alike are numbered
            yield plain


def _cut_by_takeout(name: str) -> Iterator[str]:
    stem, suffix = os.path.splitext(unicodedata.normalize("NFC", name))
    for whole in {stem + suffix, _EDIT.sub("", _NUMBER.sub("", stem)) + suffix}:
        units = whole.encode("utf-16-le", "surrogatepass")  # in which an emoji counts twice
        for limit in (limit for limit in _TAKEOUT_LIMITS if len(units) >= 2 * limit):
            yield from (whole[:limit], units[: 2 * limit].decode("utf-16-le", "ignore"))


def likely_names(picture: str) -> set[str]:
    """What the companions of `picture` are mostly called, for when a folder cannot be listed."""
    stem, suffix = os.path.splitext(picture)
    plain, unnumbered = _PIXEL_MARKS.sub("", stem), _NUMBER.sub("", stem)
    number = stem.removeprefix(unnumbered)
    names = {start + end for start in (stem, plain) for end in FOLLOWING_SUFFIXES}
    names |= {picture + end for end in SIDECAR_SUFFIXES}
    names |= {f"{stem}_01{suffix}.xmp", f"{stem}_HEVC.mov", f"{plain}.RAW-02.ORIGINAL.dng"}
    names |= {stem.replace("IMG_", "IMG_O", 1) + ".aae", f"GL{stem[2:]}.lrv", f"{stem}M01.xml"}
    names |= {start + end.upper() for start, end in map(os.path.splitext, names)}
    for start in (unnumbered + suffix, unnumbered):
        for whole in (start, start + _SUPPLEMENT):
            names |= {f"{whole}{number}.json", f"{whole[:_TAKEOUT_LIMIT]}{number}.json"}
    return names


def name_beside(companion: str, picture: str, new_picture: str) -> str:
    """The path at which `companion` is to `new_picture` what it is to `picture`."""
    if is_apple_double(companion):
        folder, name = os.path.split(companion)
        owner = os.path.join(folder, name.removeprefix(APPLE_DOUBLE))
        is_the_pictures = folded(owner) == folded(picture)
        return apple_double_of(
            new_picture if is_the_pictures else name_beside(owner, picture, new_picture)
        )
    name, old = (unicodedata.normalize("NFC", os.path.basename(p)) for p in (companion, picture))
    new = os.path.basename(new_picture)  # as it is spelt on its disk
    below = relative(os.path.dirname(companion), picture_folder(companion))
    fitting = (
        each
        for each in _renamings(name, old, new)
        if stems_of(each) & stems_of(new) and role_of(each) == role_of(name) and each != new
    )
    last_resort = new + os.path.splitext(name)[1]
    return os.path.join(os.path.dirname(new_picture), below, next(fitting, last_resort))


def _renamings(name: str, old: str, new: str) -> Iterator[str]:
    """The best first."""
    (stem, suffix), (old_stem, old_suffix), (new_stem, new_suffix) = map(
        os.path.splitext, (name, old, new)
    )

    def rest(start: str) -> str:
        return name[len(start) :] if name[: len(start)].lower() == start.lower() else ""

    if new == old:
        yield name
    inner = "." + rest(old_stem + ".").partition(".")[0].lower()
    if inner in MEDIA_SUFFIXES and inner != old_suffix.lower():  # a.mp4.json, of the clip
        yield new_stem + rest(old_stem)
    if suffix.lower() == ".json" and stem.lower() != old_stem.lower():
        yield new + ("" if stem.lower() == old.lower() else _SUPPLEMENT) + suffix
    if rest(old):
        yield new + rest(old)
    if version := re.fullmatch(rf"(_\d\d){re.escape(old_suffix)}(\.xmp)", rest(old_stem), re.I):
        yield new_stem + version[1] + new_suffix + version[2]
    if rest(old_stem):
        yield new_stem + rest(old_stem)
    if ending := rest(_PIXEL_MARKS.sub("", old_stem)):
        yield _PIXEL_MARKS.sub("", new_stem) + ending
    if _APPLE_VARIANT.match(stem.lower()) or role_of(name) != suffix.lower():
        letter = "E" if role_of(name) == suffix.lower() else "O"
        if re.match(r"img_\d", new_stem, re.I):
            yield new_stem[:4] + letter + new_stem[4:] + suffix
        yield new_stem + {"E": "_edited", "O": "_O"}[letter] + suffix
    yield new_stem + suffix
