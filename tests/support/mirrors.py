"""A mirror that `rsync --delete` keeps up, and what is left after its next run."""

import shutil

from world import visible


def said(world, *args):
    result = world.cli(*args, code=None)
    return result.out + result.err


def purge(world):
    said(world, "purge", "--older-than", "0d", "--yes")


def synced(source, mirror):
    """As `rsync -a --delete --exclude '.dedupd*' source/ mirror/`."""
    for name in visible(mirror).keys() - visible(source).keys():
        (mirror / name).unlink()
    hidden = shutil.ignore_patterns(".dedupd*")
    return shutil.copytree(source, mirror, ignore=hidden, dirs_exist_ok=True)


def mirrored(world):
    return synced(world.root, world.base / "mirror")


def is_left(world, data):
    return any(path.read_bytes() == data for path in world.base.rglob("*.jpg"))
