"""Whatever people do, every picture and fact that their folders would hold stays visible."""

import itertools
import os
import re
import shutil
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)
from pictures import put
from tagged import CLIP, picture, sidecar
from world import World

from dedupd.daemon.quarantine.batches import Moved

pytestmark = pytest.mark.slow

FOLDERS = ("pictures", "pictures/inbox", "pictures/Backup", "drive")
WORDS = ("beach", "summer")
COMPANIONS = {".mov": CLIP, ".jpg.xmp": sidecar("summer")}
folders, picks = st.sampled_from(FOLDERS), st.integers(0, 50)
contents = st.tuples(st.integers(0, 1), st.sampled_from(["plain", "plain", "small", "tagged"]))
extras = st.sampled_from([None, None, None, "attribute", *COMPANIONS])


@cache
def file_of(seed, kind):
    return picture(seed, *["beach"] * (kind == "tagged"), small=kind == "small")


KINDS = {
    file_of(seed, kind): (seed, kind) for seed in (0, 1) for kind in ("plain", "small", "tagged")
}


def family_of(path):
    return [each for each in path.parent.glob(f"{path.stem}.*") if each != path]


def facts_of(path):
    """What a person finds in a picture and beside it, wherever dedupd may have put it."""
    seed, kind = KINDS[path.read_bytes()]
    found = {"picture"} | ({"full size"} if kind != "small" else set())
    for data in (each.read_bytes() for each in (path, *family_of(path))):
        found |= {word for word in WORDS if f">{word}<".encode() in data}
        found |= {"clip"} if data == CLIP else set()
    return {(seed, fact) for fact in (*found, *os.listxattr(path)) if "security" not in fact}


class People(RuleBasedStateMachine):
    """`model` is what each file would hold without dedupd. People touch only what they see.

    After a purge or an import, the files that stay stand for what is gone, which is filed under
    None: whoever deletes or overwrites one of them gives up what they could see in it.
    """

    def __init__(self, world, events):
        super().__init__()
        self.world, self.model, self.names, self.events = world, {}, itertools.count(), events
        self.drive, self.away = world.base / "drive", world.base / "away"
        self.drive.mkdir()
        self.world.once(world.root, self.drive)

    def seen(self):
        found = (p for top in (self.world.root, self.drive) for p in top.rglob("*.jpg"))
        return sorted(path for path in found if ".dedupd" not in str(path))

    def is_plugged_in(self):
        return not self.away.exists()

    def pick(self, number):
        return self.seen()[number % len(self.seen())]

    def place(self, folder):
        folder = "pictures" if folder == "drive" and self.away.exists() else folder
        (self.world.base / folder).mkdir(exist_ok=True)
        return self.world.base / folder / f"{next(self.names)}.jpg"

    def write(self, path, content, extra):
        put(path, file_of(*content))
        if extra == "attribute":
            os.setxattr(path, "user.stars", b"5")
        elif extra:
            put(path.with_suffix(extra), COMPANIONS[extra])
        return facts_of(path)

    @initialize(files=st.lists(st.tuples(folders, contents, extras), min_size=4, max_size=6))
    def begin_with(self, files):
        for file in files:
            self.create(*file)

    @rule(folder=folders, content=contents, extra=extras)
    def create(self, folder, content, extra):
        path = self.place(folder)
        self.model[path] = self.write(path, content, extra)

    @precondition(seen)
    @rule(number=picks, folder=folders)
    def copy(self, number, folder):
        target = shutil.copy2(self.pick(number), self.place(folder))
        self.model[target] = facts_of(target)

    @precondition(seen)
    @rule(number=picks, folder=folders)
    def rename(self, number, folder):
        source, target = self.pick(number), self.place(folder)
        for path in (*family_of(source), source):
            path.rename(target.with_name(target.stem + path.name[len(source.stem) :]))
        self.model[target] = self.model.pop(source, set())

    @precondition(seen)
    @rule(number=picks, content=st.none() | contents)
    def delete_or_overwrite(self, number, content):
        path = self.pick(number)
        given_up, held = facts_of(path), {record.lead.path for record in self.held()}
        for each in family_of(path):
            each.unlink()
        if str(path) not in held:  # else the file that was here is held, and this is its better
            self.model.pop(path, None)
        self.model[None] = self.model.get(None, set()) - given_up
        if content:
            self.model[path] = self.model.get(path, set()) | self.write(path, content, None)
        else:
            path.unlink()

    def held(self):
        return [held for held in self.world.held() if not held.is_old_sidecar]

    @rule()
    def unplug_or_plug_in(self):
        if self.away.exists():
            self.drive.rmdir()  # fails if anything was written into the empty mount point
            self.away.rename(self.drive)
        else:
            self.drive.rename(self.away)
            self.drive.mkdir()

    @rule(number=picks)
    def restore(self, number):
        if reachable := [held for held in self.held() if os.path.exists(held.lead.held)]:
            held = reachable[number % len(reachable)]
            self.world.cli("restore", held.id)
            assert os.path.exists(held.lead.path)

    @rule(options=st.sampled_from([(), ("--merge",), ("--merge",), ("--kind", "exact")]))
    def clean(self, options):
        self.restart()
        self.world.cli("clean", *options, "--yes")

    @precondition(lambda self: any(path.is_relative_to(self.world.root) for path in self.seen()))
    @rule()
    def prune(self):
        self.world.cli("prune", self.world.root, "--yes")

    @rule()
    def undo(self):
        """It must succeed, unless the last batch is a purge or has files on the unplugged drive."""
        with self.world.open_state() as state:
            batch = state.gate.batches.last()
            moved = (each for each in batch.steps() if isinstance(each, Moved)) if batch else ()
            held = [each.path for each in moved if each.id in state.held_table]
        is_away = not self.is_plugged_in() and any(Path(p).is_relative_to(self.drive) for p in held)
        why = "purge" if batch and batch.is_purge else "offline" if is_away else ""
        assert why in self.world.cli("undo", "--yes", code=2 if why else 0).err

    @precondition(is_plugged_in)
    @rule()
    def purge(self):
        self.restart()
        before = self.held()
        self.world.cli("purge", "--older-than", "0", "--yes")
        left = {held.id for held in self.held()}
        for held in (each for each in before if each.id not in left):
            self.model[None] = self.model.get(None, set()) | self.model.pop(
                Path(held.lead.path), set()
            )

    @rule(content=contents, extra=extras)
    def import_and_wipe(self, content, extra):
        card = self.world.base / "card"
        facts = self.write(card / f"{next(self.names)}.jpg", content, extra)
        self.world.cli("import", card, "--to", self.world.root / "new", "--yes")
        self.world.cli("missing", card)
        shutil.rmtree(card)
        self.model[None] = self.model.get(None, set()) | facts

    @rule()
    def restart(self):
        self.world.once(self.world.root, self.drive)
        if self.is_plugged_in():
            self.nothing_is_lost()

    def visible_facts(self):
        return set().union(*map(facts_of, self.seen()))

    def nothing_is_lost(self):
        assert set().union(*self.model.values()) <= self.visible_facts()
        held = {record.lead.path for record in self.held()}
        gone = {
            str(path) for path, facts in self.model.items() if path and facts and not path.exists()
        }
        assert gone <= held
        assert not self.world.findings()

    def teardown(self):
        if self.away.exists():
            self.unplug_or_plug_in()
        self.restart()
        self.events += re.findall(
            r'"event": "(\w+)"', (self.world.state / "events.jsonl").read_text("utf-8")
        )


@pytest.mark.usefixtures("jobs_here")
def test_no_picture_or_fact_is_lost(tmp_path, pool):
    bases, events = (tmp_path.resolve() / str(n) for n in itertools.count()), []
    run_state_machine_as_test(
        lambda: People(World(next(bases), pool), events),
        settings=settings(max_examples=int(os.environ.get("EXAMPLES", 20)), stateful_step_count=25),
    )
    assert {"quarantined", "restored", "offline", "purged", "added"} <= set(events)
