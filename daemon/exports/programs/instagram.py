"""Instagram's "Download your information", in JSON."""

from functools import partial

from dedupd.daemon.exports.meta_json import Listing, exports_in, is_a_list_of_pictures, words_in
from dedupd.daemon.exports.reader import Reader
from dedupd.index.metadata.model.described import Listed
from dedupd.index.metadata.read.json_notes import as_fields, as_list


def _read(document: object, listing: Listing) -> None:
    """Posts are a list. Stories, reels and the rest are lists under a key that begins `ig_`."""
    lists = {k: v for k, v in as_fields(document).items() if k.startswith("ig_") and as_list(v)}
    listing.has_read(as_fields(document), *lists)
    for post in (as_fields(p) for each in (document, *lists.values()) for p in as_list(each)):
        listing.has_read(post, "title", "media")
        # A post of several pictures has one title for all.
        for entry in map(as_fields, as_list(post.get("media")) or [post] * ("uri" in post)):
            own, shared = words_in(entry.get("title")), words_in(post.get("title"))
            listing.add(entry, Listed(caption=own or shared))
            listing.has_read(entry, "title")
            listing.says_more |= bool(own and shared and own != shared)


READER = Reader(is_a_list_of_pictures, partial(exports_in, read=_read))
