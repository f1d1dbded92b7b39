"""Facebook's "Download your information", in JSON."""

from collections.abc import Iterator
from functools import partial

from dedupd.daemon.exports.meta_json import Listing, exports_in, is_a_list_of_pictures, words_in
from dedupd.daemon.exports.reader import Reader
from dedupd.index.metadata.model.described import Listed
from dedupd.index.metadata.read.json_notes import Fields, as_fields, as_list


def _read(document: object, listing: Listing) -> None:
    top = as_fields(document)
    if "name" in top and "photos" in top:
        listing.has_read(top, "name", "photos")
        album = words_in(top["name"])
        for entry in map(as_fields, as_list(top["photos"])):
            _add(entry, listing, Listed(album=album))
            listing.says_more |= words_in(entry.get("title")) not in ("", album)
    for post in map(as_fields, as_list(document)):
        for entry in _attached_to(post):
            _add(entry, listing)
            listing.says_more = True  # a post has words and links of its own
    for key, entries in top.items():
        if key.removesuffix("_v2") in ("videos", "other_photos"):
            listing.has_read(top, key)
            for entry in map(as_fields, as_list(entries)):
                _add(entry, listing, Listed(title=words_in(entry.get("title"))))


def _attached_to(post: Fields) -> Iterator[Fields]:
    for attachment in map(as_fields, as_list(post.get("attachments"))):
        data = map(as_fields, as_list(attachment.get("data")))
        yield from filter(None, (as_fields(each.get("media")) for each in data))


def _add(entry: Fields, listing: Listing, *more: Listed) -> None:
    listing.add(entry, Listed(caption=words_in(entry.get("description"))), *more)
    listing.has_read(entry, "description", "title")


READER = Reader(is_a_list_of_pictures, partial(exports_in, read=_read))
