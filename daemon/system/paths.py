"""Arithmetic on absolute, normalised paths, and a walk of a tree."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import filterfalse


def is_within(path: str, folder: str) -> bool:
    """A folder is within itself."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def is_within_any(path: str, folders: Iterable[str]) -> bool:
    return any(is_within(path, folder) for folder in folders)


def outermost(paths: Iterable[str]) -> tuple[str, ...]:
    """In order, without those that are within another."""
    unique = dict.fromkeys(paths)
    return tuple(path for path in unique if not is_within_any(path, unique.keys() - {path}))


def relative(path: str, folder: str) -> str:
    return path[len(folder.rstrip("/")) + 1 :]


def below(path: str, folder: str) -> Iterator[str]:
    """`path`, then its ancestors, stopping short of `folder`."""
    while len(path) > len(folder):
        yield path
        path = os.path.dirname(path)


def leads_through_link(path: str) -> bool:
    """Whether it, or a folder above it, is a symbolic link. This is quicker than `realpath`."""
    while len(path) > 1 and not os.path.islink(path):
        path = path.rpartition("/")[0]
    return len(path) > 1


def resolved(typed: str) -> str:
    return os.path.realpath(os.path.expanduser(typed))


def as_indexed(path: str) -> str:
    """What a user typed, with every symlink resolved but a final one."""
    folder, name = os.path.split(os.path.abspath(os.path.expanduser(path)))
    return os.path.join(os.path.realpath(folder), name) if name else folder


def walk(top: str, skips: Callable[[os.DirEntry[str]], bool]) -> Iterator[os.DirEntry[str]]:
    """All below `top` that can be listed and is not skipped. Unlike os.walk, it never recurses."""
    stack = [top]
    while stack:
        with suppress(OSError), os.scandir(stack.pop()) as listing:
            for item in filterfalse(skips, listing):
                if item.is_dir(follow_symlinks=False):
                    stack.append(item.path)
                yield item
