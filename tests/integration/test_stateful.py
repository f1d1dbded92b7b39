"""Whatever people do, every picture that the folders would hold without dedupd stays visible."""

import itertools
import os
import shutil
from functools import cache

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test
from pictures import decode, encode, jpeg, put
from world import World

FOLDERS = ("pictures", "pictures/inbox", "drive")
folders, picks = st.sampled_from(FOLDERS), st.integers(0, 50)
contents = st.tuples(st.integers(0, 1), st.sampled_from([92, 92, 60]))


@cache
def file_of(content):
    seed, quality = content
    return jpeg(seed) if quality == 92 else encode(decode(jpeg(seed)), quality=quality)


class People(RuleBasedStateMachine):
    """`model` is what the folders would hold without dedupd. People touch only what they see."""

    def __init__(self, world, moves):
        super().__init__()
        self.world, self.model, self.names, self.moves = world, {}, itertools.count(), moves
        self.drive, self.away = world.base / "drive", world.base / "away"
        self.drive.mkdir()
        self.world.once(world.root, self.drive)

    def seen(self):
        return sorted(path for path in self.model if path.exists())

    def pick(self, number):
        return self.seen()[number % len(self.seen())]

    def place(self, folder):
        folder = "pictures" if folder == "drive" and self.away.exists() else folder
        (self.world.base / folder).mkdir(exist_ok=True)
        return self.world.base / folder / f"{next(self.names)}.jpg"

    @rule(folder=folders, content=contents)
    def create(self, folder, content):
        self.model[put(self.place(folder), file_of(content))] = content

    @precondition(seen)
    @rule(number=picks, folder=folders)
    def copy(self, number, folder):
        source, target = self.pick(number), self.place(folder)
        shutil.copy2(source, target)
        self.model[target] = self.model[source]

    @precondition(seen)
    @rule(number=picks, folder=folders)
    def rename(self, number, folder):
        source = self.pick(number)
        self.model[source.rename(self.place(folder))] = self.model[source]
        del self.model[source]

    @precondition(seen)
    @rule(number=picks, content=contents)
    def edit(self, number, content):
        self.model[put(self.pick(number), file_of(content))] = content

    @precondition(seen)
    @rule(number=picks)
    def delete(self, number):
        os.unlink(path := self.pick(number))
        del self.model[path]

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
        reachable = [h for h in self.world.held() if os.path.exists(h.lead.held)]
        if reachable:
            held = reachable[number % len(reachable)]
            self.world.cli("restore", held.id)
            assert os.path.exists(held.lead.path)

    @rule()
    def restart(self):
        self.moves += [e["event"] for e in self.world.once(self.world.root, self.drive)]
        if not self.away.exists():
            self.nothing_is_lost()

    def nothing_is_lost(self):
        seen = self.seen()
        assert all(path.read_bytes() == file_of(self.model[path]) for path in seen)
        for seed, quality in self.model.values():
            assert any(self.model[p][0] == seed and self.model[p][1] >= quality for p in seen)
        held = {record.lead.path for record in self.world.held()}
        assert held == {str(path) for path in self.model if path not in seen}
        assert not self.world.findings()

    def teardown(self):
        if self.away.exists():
            self.unplug_or_plug_in()
        self.restart()


def test_no_picture_is_lost(tmp_path, pool):
    bases, moves = (tmp_path.resolve() / str(n) for n in itertools.count()), []
    run_state_machine_as_test(
        lambda: People(World(next(bases), pool), moves),
        settings=settings(max_examples=int(os.environ.get("EXAMPLES", 30)), stateful_step_count=40),
    )
    assert {"quarantined", "restored", "offline"} <= set(moves)
