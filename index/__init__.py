"""Pictures: decoding, fingerprints, verification, the store and search."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dedupd.index.api import Index
    from dedupd.index.comparison import Kind, Search
    from dedupd.index.errors import DedupdError, UnreadableError
    from dedupd.index.match.matching import Match

__all__ = ["DedupdError", "Index", "Kind", "Match", "Search", "UnreadableError"]


def __getattr__(name: str) -> object:
    """Imported on first use, so that the daemon's main process starts without NumPy."""
    if name in __all__:
        for module in ("errors", "match.matching", "api"):
            if found := getattr(importlib.import_module(f"{__name__}.{module}"), name, None):
                return found
    raise AttributeError(name)
