"""All that depends on how a system writes paths: the separator, the top, and letter case.

Paths are absolute and normalised, unless a function says that it takes what a user typed.
"""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import filterfalse

from dedupd.daemon.system.native import native
from dedupd.index import system

Skips = Callable[[system.Entry], bool]


def folded(name: str) -> str:
    """The same for all spellings that some filesystem takes for one name."""
    return unicodedata.normalize("NFC", name).casefold()


def as_windows_allows(name: str) -> str:
    """With `_` for each letter that it refuses, or drops from the end, and after a device."""
    name = re.sub(r'[<>:"\\|?*\x00-\x1f\ud800-\udfff]|[. ]$', "_", name)
    return re.sub(r"(?i)^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)", r"\1_", name)


def slashed(path: str) -> str:
    """With `/` between its steps, to be matched by a pattern. Each letter keeps its position."""
    return path.replace(os.sep, "/")


def unslashed(path: str) -> str:
    return path.replace("/", os.sep)


def as_one_step(name: str) -> str:
    """A name from an archive or a database, with `_` for what would make it a path here."""
    return re.sub(r"[:\\]", "_", name) if native.has_windows_names else name


def from_any_system(path: str) -> str:
    """One that was written on another kind of system is put where nothing is."""
    is_of_windows = bool(re.match(r"[A-Za-z]:\\|\\\\", path))
    if is_of_windows == (os.sep == "\\") or not (is_of_windows or path.startswith("/")):
        return path
    steps = filter(None, re.split(r"[:\\]" if is_of_windows else "/", path))
    top = "/" if is_of_windows else "C:\\"
    return os.path.join(top, "(another system)", *map(as_windows_allows, steps))


def is_top(path: str) -> bool:
    return os.path.dirname(path) == path


def as_prefix(folder: str) -> str:
    """What the path of everything in the folder begins with."""
    return folder.rstrip(os.sep) + os.sep


def joined(folder: str, name: str) -> str:
    """Several times as quick as `os.path.join`, which also allows for an absolute `name`."""
    return as_prefix(folder) + name


def is_within(path: str, folder: str) -> bool:
    """A folder is within itself."""
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def is_within_any(path: str, folders: Iterable[str]) -> bool:
    return any(is_within(path, folder) for folder in folders)


def outermost(paths: Iterable[str]) -> tuple[str, ...]:
    """In order, without those that are within another."""
    unique = dict.fromkeys(paths)
    return tuple(path for path in unique if not is_within_any(path, unique.keys() - {path}))


def relative(path: str, folder: str) -> str:
    return path[len(as_prefix(folder)) :]


def rebased(path: str, old: str, new: str) -> str:
    """Where it is, if the folder `old` is now at `new`."""
    return os.path.normpath(joined(new, relative(path, old))) if is_within(path, old) else path


def moved(path: str, old: str, new: str) -> str:
    """As `rebased`, but harmless to repeat for a folder that has moved into its own subfolder."""
    return path if is_within(path, new) and is_within(new, old) else rebased(path, old, new)


def steps_of(path: str) -> list[str]:
    """The names on the way. The path may be relative."""
    return [step for step in path.split(os.sep) if step]


def below(path: str, folder: str) -> Iterator[str]:
    """`path`, then its ancestors, stopping short of `folder`."""
    while len(path) > len(folder):
        yield path
        path = os.path.dirname(path)


def upwards(path: str, with_top: bool = False) -> Iterator[str]:
    """`path`, then its ancestors."""
    while (parent := os.path.dirname(path)) != path:
        yield path
        path = parent
    if with_top:
        yield path


def nearest_folder(path: str) -> str:
    """The path, or the closest one above it, that is a folder now."""
    return next(filter(os.path.isdir, upwards(path, with_top=True)))


def leads_through_link(path: str) -> bool:
    """Whether it, or a folder above it, is a symbolic link. This is quicker than `realpath`."""
    top = len(os.path.splitdrive(path)[0]) + 1
    while len(path) > top and not system.is_link(path):
        path = path.rpartition(os.sep)[0]
    return len(path) > top


def resolved(typed: str) -> str:
    """The one spelling of a folder, whatever its letter case, Unicode form or links."""
    path = os.path.realpath(os.path.expanduser(typed))
    return as_listed(path) if native.has_other_spellings else path


def as_listed(path: str) -> str:
    """With each name that exists spelled as its folder lists it."""
    if is_top(path):
        return path
    folder, name = os.path.split(path)
    with suppress(OSError):
        if os.path.lexists(path) and name not in (names := os.listdir(folder)):
            name = next((each for each in names if folded(each) == folded(name)), name)
    return os.path.join(as_listed(folder), name)


def as_indexed(path: str) -> str:
    """What a user typed, with every symlink resolved but a final one."""
    folder, name = os.path.split(os.path.abspath(os.path.expanduser(path)))
    path = os.path.join(resolved(folder), name) if name else resolved(folder)
    return as_listed(path) if native.has_other_spellings else path


def listings(top: str, skips: Skips) -> Iterator[tuple[str, list[system.Entry] | OSError]]:
    """Each folder with what is in it, or why it cannot be listed, in order and parents first.

    Unlike os.walk, it never recurses.
    """
    stack = [top]
    while stack:
        folder = stack.pop()
        try:
            with system.scandir(folder) as listing:
                items = list(filterfalse(skips, listing))
            stack += sorted(
                (i.path for i in items if i.is_dir(follow_symlinks=False)), reverse=True
            )
        except OSError as error:
            yield folder, error
        else:
            yield folder, items


def walk(top: str, skips: Skips) -> Iterator[system.Entry]:
    """All below `top` that can be listed and is not skipped."""
    for _, items in listings(top, skips):
        yield from () if isinstance(items, OSError) else items
