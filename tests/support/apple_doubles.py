"""The `._` files in which macOS keeps attributes on other filesystems."""

import plistlib
import struct

FINDER_TAGS = "com.apple.metadata:_kMDItemUserTags"
RED = plistlib.dumps(["Red"], fmt=plistlib.FMT_BINARY)


def apple_double(attributes):
    sizes = [(len(name) + 15) & ~3 for name in attributes]
    entries, at = b"", 120 + sum(sizes)
    for (name, value), size in zip(attributes.items(), sizes, strict=True):
        entry = struct.pack(">IIHB", at, len(value), 0, len(name) + 1) + name.encode()
        entries, at = entries + entry.ljust(size, b"\0"), at + len(value)
    start = struct.pack(">II16sH6I", 0x51607, 0x20000, b"Mac OS X", 2, 9, 50, at - 50, 2, at, 0)
    table = struct.pack(">34x4s30xH", b"ATTR", len(attributes))
    return start + table + entries + b"".join(attributes.values())


BARE = apple_double({"com.apple.quarantine": b"0081"})
TAGGED = apple_double({"com.apple.quarantine": b"0082", FINDER_TAGS: RED})
