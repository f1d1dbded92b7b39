"""Arithmetic on absolute, normalised paths."""

import os
from collections.abc import Iterable, Iterator


def is_within(path: str, folder: str) -> bool:
    """A folder is within itself."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def is_within_any(path: str, folders: Iterable[str]) -> bool:
    return any(is_within(path, folder) for folder in folders)


def relative(path: str, folder: str) -> str:
    return path[len(folder.rstrip("/")) + 1 :]


def below(path: str, folder: str) -> Iterator[str]:
    """`path`, then its ancestors, stopping short of `folder`."""
    while len(path) > len(folder):
        yield path
        path = os.path.dirname(path)


def as_indexed(path: str) -> str:
    """What a user typed, with every symlink resolved but a final one."""
    folder, name = os.path.split(os.path.abspath(os.path.expanduser(path)))
    return os.path.join(os.path.realpath(folder), name) if name else folder
