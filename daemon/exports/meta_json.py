"""What Facebook's and Instagram's exports share: JSON lists that name each picture by `uri`."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from dedupd.daemon.exports.documents import as_number, head_of, is_empty, json_in
from dedupd.daemon.exports.reader import Export, Item, SourceFiles, Standing
from dedupd.daemon.system.paths import folded, slashed
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of
from dedupd.index.metadata.model.described import Listed, TimeIs
from dedupd.index.metadata.read.json_notes import Fields, as_fields, as_list, as_text

# These say nothing of a picture, or are read by `Listing.add`.
_HARMLESS = {"uri", "creation_timestamp", "last_modified_timestamp", "timestamp", "thumbnail"}
_HARMLESS |= {"cover_photo", "media_metadata", "cross_post_source", "backup_uri", "dubbing_info"}
_HARMLESS |= {"media_variants", "update_timestamp"}
# The same, in `media_metadata`.
_OF_A_FILE = {"exif_data", "taken_timestamp", "date_time_original", "latitude", "longitude"}
_OF_A_FILE |= {"upload_ip", "upload_timestamp", "modified_timestamp", "orientation", "device_id"}
_OF_A_FILE |= {"original_width", "original_height", "source_type", "has_camera_metadata"}

_PUT_AWAY = {"deleted": Standing.DELETED, "trash": Standing.DELETED, "archive": Standing.PRIVATE}
_CLOCK = re.compile(r"(\d{4})\W?(\d\d)\W?(\d\d)[T ](\d\d):?(\d\d):?(\d\d)")


@dataclass(slots=True)
class Listing:
    """What one JSON file says."""

    said: dict[str, list[Listed]] = field(default_factory=lambda: defaultdict(list))  # by `uri`
    says_more: bool = False

    def add(self, entry: Fields, *facts: Listed) -> None:
        """With the entry's time and place."""
        kinds = as_fields(entry.get("media_metadata")).values()
        exif = [as_fields(e) for kind in kinds for e in as_list(as_fields(kind).get("exif_data"))]
        said = {
            key: value for each in (*map(as_fields, kinds), *exif) for key, value in each.items()
        }
        time = Listed(seconds=int(as_number(said.get("taken_timestamp"))))
        if not time.seconds and (clock := _CLOCK.match(as_text(said.get("date_time_original")))):
            time = Listed(clock="{}-{}-{}T{}:{}:{}".format(*clock.groups()))
        if not time.label:
            sent = int(as_number(entry.get("creation_timestamp")))
            time = Listed(seconds=sent, time_is=TimeIs.UPLOAD)
        place = as_number(said.get("latitude")), as_number(said.get("longitude"))
        self.says_more |= not all(is_empty(said[key]) for key in said.keys() - _OF_A_FILE)
        facts += time, Listed(position=place if any(place) else None)
        self.said[as_text(entry.get("uri"))] += (each for each in facts if each.label)

    def has_read(self, fields: Fields, *keys: str) -> None:
        rest = fields.keys() - _HARMLESS - set(keys)
        self.says_more |= not all(is_empty(fields[key]) for key in rest)


def words_in(value: object) -> str:
    """They write each byte of UTF-8 as a letter of its own."""
    with suppress(UnicodeError):
        return as_text(value).encode("latin-1").decode().strip()
    return as_text(value).strip()


def is_a_list_of_pictures(path: str) -> bool:
    inner = suffix_of(os.path.splitext(path)[0])
    if suffix_of(path) != ".json" or inner in MEDIA_SUFFIXES or inner.startswith(".supp"):
        return False
    head = head_of(path, 16 << 10)
    start = head.partition(b":")[0] + os.fsencode(os.path.basename(path))
    is_put_away = any(word.encode() in start for word in _PUT_AWAY)
    return (is_put_away or b'"uri"' in head) and b'timestamp"' in head


def exports_in(
    signs: list[str], files: SourceFiles, read: Callable[[object, Listing], None]
) -> Iterator[Export]:
    """A large export has its lists in one archive, and its pictures in others."""
    for sign in signs:
        read(document := json_in(sign), listing := Listing())
        items, tops, withheld = list[Item](), set[str](), _put_away(document, sign)
        for uri, why in withheld.items():
            reason = f"it is {'deleted' if why is Standing.DELETED else 'archived'} in that account"
            yield Export([Item(p, standing=why, reason=reason) for p in _at(uri, sign, files)])
        for uri, facts in listing.said.items():
            listing.says_more |= not (found := _at(uri, sign, files))
            own = tuple(replace(each, source=sign) for each in facts)
            for path in found:
                items.append(Item(path, facts=own, standing=withheld.get(uri)))
                tops.add(path[: -len(uri)] + PurePosixPath(uri).parts[0])
        if items and not listing.says_more:
            items.append(Item(sign, describes=tuple(each.path for each in items)))
        yield Export(items, read_from=(sign,))
        yield from (Export((), top) for top in tops)


def _at(uri: str, sign: str, files: SourceFiles) -> list[str]:
    alike = files.by_name.get(folded(posixpath.basename(uri)), ())
    found = [path for path in alike if slashed(path).endswith(f"/{uri}")]
    return [path for path in found if sign.startswith(path[: -len(uri)])] or found


def _put_away(document: object, path: str) -> dict[str, Standing]:
    """Every `uri` under a key such as `ig_archived_post_media`, whatever shape its list has.

    A plain list goes by its file's name. Stories are archived by themselves, and not to hide them.
    """
    found = dict[str, Standing]()
    for key, value in (as_fields(document) or {os.path.basename(path): document}).items():
        words = key.replace("archived_stories", "")
        for why in (why for word, why in _PUT_AWAY.items() if word in words):
            inner = [value]
            while inner:
                fields = as_fields(each := inner.pop())
                inner += (*as_list(each), *fields.values())
                if (uri := as_text(fields.get("uri"))) and found.get(uri) is not Standing.PRIVATE:
                    found[uri] = why
    return found
