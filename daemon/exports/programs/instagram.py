"""Instagram's "Download your information", in JSON."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import filterfalse

from dedupd.daemon.exports.meta_json import Listing, exports_in, is_a_list_of_pictures, words_in
from dedupd.daemon.exports.reader import Export, Item, Reader, SourceFiles, Standing
from dedupd.daemon.system.paths import slashed
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of
from dedupd.index.metadata.model.described import Listed
from dedupd.index.metadata.read.json_notes import as_fields, as_list

_PUT_AWAY = re.compile("/(?:archived_posts|recently_deleted)/")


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


def _is_put_away(path: str) -> bool:
    return bool(_PUT_AWAY.search(slashed(path))) and suffix_of(path) in MEDIA_SUFFIXES


def _exports(signs: list[str], files: SourceFiles) -> Iterator[Export]:
    """The lists may lie outside the folder that was named."""
    yield from exports_in([*filterfalse(_is_put_away, signs)], files, _read)
    reason = "it is in a folder for what is archived or deleted on Instagram"
    unsure = partial(Item, standing=Standing.UNSURE, reason=reason)
    yield Export(map(unsure, filter(_is_put_away, signs)))


READER = Reader(lambda path: _is_put_away(path) or is_a_list_of_pictures(path), _exports)
