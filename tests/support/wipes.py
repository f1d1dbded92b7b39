"""Import a source, and ask whether some words would outlast wiping it."""

import pytest
from world import visible


def numbered(name, cases):
    """A case's words must not get into the name of the test's folder, which a keeper's path has."""
    return pytest.mark.parametrize(name, cases, ids=[str(n) for n in range(len(cases))])


def take(world, source, *options):
    said = world.cli("import", source, "--to", world.root, *options, "--yes", code=None)
    return said.out + said.err


def sidecars(world):
    return "".join(d.decode() for name, d in visible(world.root).items() if name.endswith(".xmp"))


def is_said(world, words):
    """In a picture's path or in a sidecar."""
    pictures = (name for name in visible(world.root) if name.endswith(".jpg"))
    return any(words in name for name in pictures) or words in sidecars(world)


def assert_outlasts_a_wipe(world, said, words):
    is_lost = "It is safe to wipe" in said and not is_said(world, words)
    assert not is_lost, f"safe to wipe, but no {words!r} in {sorted(visible(world.root))}"
