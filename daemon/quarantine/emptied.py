"""Remove a folder that `clean` has emptied, and bring it back for `undo`.

Litter such as .DS_Store waits in the quarantine until a purge. The folder itself is only ever
removed by rmdir, which fails if a file has arrived in it meanwhile.
"""

import os
from collections.abc import Callable, Container
from contextlib import suppress
from typing import TYPE_CHECKING

from dedupd.daemon.quarantine import folders, transfer
from dedupd.daemon.quarantine.batches import Emptied
from dedupd.daemon.roots.litter import is_a_programs_folder
from dedupd.daemon.system import durable
from dedupd.daemon.system.attributes import Attributes
from dedupd.daemon.system.native import native
from dedupd.daemon.system.paths import relative, steps_of, walk
from dedupd.index import system

if TYPE_CHECKING:
    from dedupd.daemon.quarantine.proof import Proof

# Release 0.3 also took previews and comments for litter. Its folders there lack this suffix.
_LITTER, _PROVEN = ".litter", ".proven"


def possible_leftovers(item: system.Entry) -> list[str] | None:
    """The file, or all that are in a program's folder. None if it is surely more than litter."""
    items = [item]
    if item.is_dir(follow_symlinks=False) and is_a_programs_folder(item.name):
        inside = walk(item.path, lambda _: False)
        items = [each for each in inside if not each.is_dir(follow_symlinks=False)]
    are_plain = (
        i.is_file(follow_symlinks=False) and not i.name.startswith(".dedupd") for i in items
    )
    return [each.path for each in items] if all(are_plain) else None


def noted(folder: str, root: str, quarantine: str, id: str) -> Emptied:
    """What `undo` will need to know of a folder that is about to be removed."""
    folders.make_quarantine(root, quarantine)
    return Emptied(folder, os.path.join(quarantine, _LITTER, id + _PROVEN), Attributes.of(folder))


def remove(emptied: Emptied, leftovers: "list[Proof]") -> str:
    """Raises OSError, and leaves the folder as it was, if it has anything but its `leftovers`."""
    transfer.refuse_links(emptied.folder)
    for proof in leftovers:
        proof.require_valid_for(proof.path)
    try:
        _move_contents(emptied.folder, emptied.litter, {proof.path for proof in leftovers})
        os.rmdir(emptied.folder)
    except OSError:
        _move_contents(emptied.litter, emptied.folder)
        raise
    return emptied.folder


def bring_back(emptied: Emptied) -> None:
    if not os.path.lexists(emptied.folder):
        transfer.make_way(emptied.folder)
        transfer.refuse_links(os.path.dirname(emptied.folder))
        os.mkdir(emptied.folder, emptied.attributes.mode)
        descriptor = native.open_folder(emptied.folder)
        try:
            emptied.attributes.give_to(descriptor)
        finally:
            os.close(descriptor)
        durable.sync_folders_of([emptied.folder])
    _move_contents(emptied.litter, emptied.folder)
    transfer.prune_folders(emptied.litter, os.path.dirname(os.path.dirname(emptied.litter)))


def delete_litter(quarantine: str, prove: "Callable[[str], Proof | None]") -> None:
    """For a purge, after which no earlier batch can be undone."""
    top = os.path.join(quarantine, _LITTER)
    for item in reversed(list(walk(top, lambda _: False))):
        with suppress(OSError):
            if item.is_dir(follow_symlinks=False):
                os.rmdir(item.path)
            elif steps_of(relative(item.path, top))[0].endswith(_PROVEN) or prove(item.path):
                native.unlink(item.path)
    with suppress(OSError):
        os.rmdir(top)


def litter_left_in(quarantine: str) -> str:
    """After a purge: the folder with what was not proven to be litter, if there is any."""
    return top if os.path.isdir(top := os.path.join(quarantine, _LITTER)) else ""


def _move_contents(source: str, target: str, only: Container[str] | None = None) -> None:
    """A file whose name is taken in `target` stays where it is."""
    for item in reversed(list(walk(source, lambda _: False))):
        place = os.path.join(target, relative(item.path, source))
        if item.is_dir(follow_symlinks=False):
            transfer.prune_folders(item.path, os.path.dirname(item.path))
        elif only is None or item.path in only:
            transfer.make_way(place, item.path)
            with suppress(FileExistsError):
                transfer.move(item.path, place, "litter")
