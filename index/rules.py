"""A version of the rules that verdicts come from, which changes whenever their code does."""

import hashlib
import importlib.util
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from dedupd import __version__
from dedupd.index import system

_PACKAGES = ("containers", "imaging", "metadata", "verify", "media", "video", "raw", "damage")
_DECODERS = ("PIL", "av", "pillow_heif", "pillow_jxl", "rawpy", "brotli")
# Parsing these packages would add a third of a second to every command, so one pattern finds the
# comments and docstrings. It has to match other strings too, since they may contain a "#".
_LONG_STRING = r'"""[^"\\]*+(?:(?:\\.|"(?!""))[^"\\]*+)*+"""'
_STRING = rf"""{_LONG_STRING}|'''.*?'''|"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'"""
_PROSE = re.compile(
    rf"""(?=[:#"'])(?:(:)(?:[ ]*+\#[^\n]*+)?\n[ ]*+{_LONG_STRING}(?=\n)|\A{_LONG_STRING}"""
    rf"|\#[^\n]*+|({_STRING}))",
    re.DOTALL,
)


@cache
def rules_version() -> str:
    """This is a digest of the code, because a number that is raised by hand can be forgotten."""
    return digest_of_code(Path(__file__).parent / name for name in _PACKAGES)


@cache
def readers_version() -> str:
    """Changes when dedupd does, and when a decoder is installed or replaced.

    It goes by the decoders' files, since to import them, or to ask for their versions, is slow.
    """
    specs = filter(None, map(importlib.util.find_spec, _DECODERS))
    files = [(spec.origin, system.stat(spec.origin)) for spec in specs if spec.origin]
    decoders = repr([(path, found.st_size, found.st_mtime_ns) for path, found in files])
    return hashlib.sha256(f"{__version__} {rules_version()} {decoders}".encode()).hexdigest()[:16]


def digest_of_code(packages: Iterable[Path], start: str = "") -> str:
    """It stays the same when only comments, docstrings or blank lines change."""
    digest = hashlib.sha256(start.encode())
    for path in sorted(path for package in packages for path in package.rglob("*.py")):
        digest.update(without_prose(path.read_text("utf-8")).encode())
    return digest.hexdigest()[:16]


def without_prose(source: str) -> str:
    lines = "".join(filter(None, _PROSE.split(source))).splitlines()
    return "\n".join(filter(None, map(str.rstrip, lines)))
