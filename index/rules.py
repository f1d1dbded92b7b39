"""A version of the rules that verdicts come from, which changes whenever their code does."""

import hashlib
from functools import cache
from pathlib import Path

_PACKAGES = ("imaging", "metadata", "verify")


@cache
def rules_version() -> str:
    """A digest of the source, since a number that is raised by hand can be forgotten."""
    here, digest = Path(__file__).parent, hashlib.sha256()
    for path in sorted(path for name in _PACKAGES for path in (here / name).rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
