"""Tell the sidecars that dedupd began from other programs'. Imports no decoder."""

import re

# A program that saves a sidecar again puts its own name here.
TOOLKIT = "dedupd 2"
_OURS = re.compile(rb'<x:xmpmeta [^>]*x:xmptk="dedupd( 2)?"')


def is_dedupds(sidecar: bytes) -> bool:
    return bool(_OURS.search(sidecar[:1024]))


def may_hide_facts(sidecar: bytes) -> bool:
    """Up to release 0.3, a new sidecar did not repeat its picture's own facts."""
    return bool((found := _OURS.search(sidecar[:1024])) and not found[1])
