"""The names that programs give to a picture's sidecars, clips and RAW files.

A name that could be a variant of the picture's counts: a false companion only keeps a file,
and a missed one orphans it. docs/metadata.md lists the programs.
"""

import os
import re
import unicodedata
from collections.abc import Iterator

from dedupd.index.formats import MEDIA_SUFFIXES, RAW_SUFFIXES, VIDEO_SUFFIXES, suffix_of

_SIDECARS = """xmp aae json txt xml yml yaml pp3 dop on1 acr cos comask icm lcc arp nksc dr4 vrd mie
    exv rrdata thm lrv srt wav mp mv caption tfw jgw pgw wld"""
SIDECAR_SUFFIXES = frozenset("." + name for name in _SIDECARS.split())
FOLLOWING_SUFFIXES = SIDECAR_SUFFIXES | RAW_SUFFIXES | VIDEO_SUFFIXES
# The folders beside a picture in which Capture One, NX Studio and gThumb keep its sidecars.
SIDECAR_FOLDERS = ("CaptureOne", "NKSC_PARAM", ".comments")
_SIDECAR_FOLDER = re.compile(r"(?:^|/)(captureone/settings\d*|nksc_param|\.comments)$", re.I)

_SUPPLEMENT = ".supplemental-metadata"
_TAKEOUT_LIMIT = 46  # characters before ".json"
_TAKEOUT_LIMITS = (45, 46, 47)  # exports differ by one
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


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def is_sidecar(path: str) -> bool:
    return suffix_of(path) in SIDECAR_SUFFIXES


def follows(path: str) -> bool:
    """Whether this kind of file goes where a still of its name goes."""
    return suffix_of(path) in FOLLOWING_SUFFIXES


def is_named_for(companion: str, file: str) -> bool:
    """Whether it bears the whole of that file's name, as `a.jpg.xmp` does."""
    return _folded(os.path.basename(companion)).startswith(_folded(os.path.basename(file)) + ".")


def role_of(path: str) -> str:
    """What a companion is to its picture, whatever the picture is called."""
    stem, suffix = os.path.splitext(_folded(os.path.basename(path)))
    is_original = suffix == ".aae" and _ORIGINAL_ADJUSTMENTS.search(stem)
    return f"{suffix} original" if is_original else suffix


def picture_folder(path: str) -> str:
    """The folder of the pictures that a file at `path` may belong to."""
    folder = os.path.dirname(path)
    if is_sidecar(path) and (found := _SIDECAR_FOLDER.search(folder)):
        return os.path.dirname(folder[: found.start(1)])
    return folder


def own_stem(name: str) -> str:
    return os.path.splitext(_folded(name))[0]


def stems_of(name: str) -> set[str]:
    """Two files of one `picture_folder` are related if they share one of these.

    The store files held pictures under their stems, so a name may gain stems but never lose one.
    """
    stems = whole_stems_of(name)
    if len(name) >= min(_TAKEOUT_LIMITS) and not is_sidecar(name):
        stems.update(map(_folded, _cut_by_takeout(name)), [_folded(name)[:_TAKEOUT_LIMIT]])
    return stems


def whole_stems_of(name: str) -> set[str]:
    """Without the beginnings of a long name, by which it is tied only to Takeout's JSON."""
    stem, suffix = os.path.splitext(_folded(name))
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
        if inner[0] in MEDIA_SUFFIXES:  # a.jpg.supplemental-metadata(1).json belongs to a(1).jpg
            yield stem[: inner.start()] + number
            if suffix == ".xmp":
                yield _DARKTABLE_VERSION.sub("", stem[: inner.start()])
    if suffix == ".aae":
        yield stem.removesuffix("_o").replace("img_o", "img_", 1)
    if suffix == ".json":
        plain = stem.removesuffix(number)
        before, dot, last = plain.rpartition(".")
        if dot and _SUPPLEMENT.startswith(dot + last):
            yield before + number
        if len(plain) >= min(_TAKEOUT_LIMITS):  # names that were cut alike are numbered
            yield plain


def _cut_by_takeout(name: str) -> Iterator[str]:
    stem, suffix = os.path.splitext(unicodedata.normalize("NFC", name))
    for whole in {stem + suffix, _EDIT.sub("", _NUMBER.sub("", stem)) + suffix}:
        yield from (whole[:limit] for limit in _TAKEOUT_LIMITS if len(whole) >= limit)


def likely_names(picture: str) -> set[str]:
    """What the companions of `picture` are mostly called, for when a folder cannot be listed."""
    stem, suffix = os.path.splitext(picture)
    plain, unnumbered = _PIXEL_MARKS.sub("", stem), _NUMBER.sub("", stem)
    number = stem.removeprefix(unnumbered)
    names = {start + end for start in (stem, plain) for end in FOLLOWING_SUFFIXES}
    names |= {picture + end for end in SIDECAR_SUFFIXES}
    names |= {f"{stem}_01{suffix}.xmp", f"{stem}_HEVC.mov", f"{plain}.RAW-02.ORIGINAL.dng"}
    names.add(stem.replace("IMG_", "IMG_O", 1) + ".aae")
    names |= {start + end.upper() for start, end in map(os.path.splitext, names)}
    for start in (unnumbered + suffix, unnumbered):
        for whole in (start, start + _SUPPLEMENT):
            names |= {f"{whole}{number}.json", f"{whole[:_TAKEOUT_LIMIT]}{number}.json"}
    return names


def name_beside(companion: str, picture: str, new_picture: str) -> str:
    """The path at which `companion` is to `new_picture` what it is to `picture`."""
    name, old = (unicodedata.normalize("NFC", os.path.basename(p)) for p in (companion, picture))
    new = os.path.basename(new_picture)  # as it is spelt on its disk
    below = os.path.dirname(companion).removeprefix(picture_folder(companion)).lstrip("/")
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
