"""Walk the boxes of an MP4 or MOV file, without holding them in memory."""

from collections.abc import Iterator

from dedupd.index.video.containers.header import Stretch

LOOSE_BYTES = "loose"  # no box has a name of five letters


def boxes(parent: Stretch) -> Iterator[Stretch]:
    """One level. What follows the last whole box comes as one part named LOOSE_BYTES."""
    rest = parent
    while len(head := rest.head(16)) >= 8:
        length, skipped = int.from_bytes(head[:4]) or rest.size, 8
        if length == 1:
            length, skipped = int.from_bytes(head[8:]), 16
        if not skipped <= length <= rest.size:
            break
        name = head[4:8].decode("latin-1")
        yield Stretch(name, rest.file, rest.start + skipped, rest.start + length)
        rest = rest.after(length)
    if rest.size:
        yield rest._replace(name=LOOSE_BYTES)
