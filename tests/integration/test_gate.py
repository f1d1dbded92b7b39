"""Every route leads through the gate, which trusts nothing in a plan."""

import os
import re
from dataclasses import replace
from pathlib import Path

import pytest
from pictures import decode, encode, put
from scenes import still_scene
from systems import own
from tagged import CLIP, RAW, picture
from world import visible

from dedupd.daemon.engine.plan import Add, Plan, QuarantineStep
from dedupd.daemon.planners.user_choices import given_up
from dedupd.daemon.policy.files import Occasion
from dedupd.daemon.quarantine.roles import Copy
from dedupd.index.errors import DedupdError
from dedupd.index.hashing.fingerprint import read_bytes
from dedupd.index.jobs import run_here
from dedupd.index.limits import Limits

pytestmark = pytest.mark.usefixtures("jobs_here")


def test_only_the_gate_has_the_mover_hold_restore_purge_or_add():
    daemon = Path(__file__).parents[2] / "daemon"
    call = re.compile(r"mover\.(hold|restore|purge|return_stray)\(|additions\.(publish|remove)\(")
    callers = {
        path.parent.name for path in daemon.rglob("*.py") if call.search(path.read_text("utf-8"))
    }
    assert callers == {"gate"}


def choice(world, name, keeper):
    """The plan by which a user gives up one file for another, as the page makes it."""
    with world.open_state() as state:
        entries = (state.catalog.entry(str(world.root / each)) for each in (name, keeper))
        pair = [state.facts.of_entry(each, state.catalog.picture(each.picture)) for each in entries]
        rules = state.context.rules(Occasion.COMMAND)
        decision = run_here(given_up(state.context, *pair, rules), Limits())
    return Plan((QuarantineStep(decision),), rules=rules, command="page")


def carry_out(world, plan):
    with world.open_state() as state:
        run_here(state.gate.run(plan), Limits())


def indexed(world, files):
    for name, data in files.items():
        world.put(name, data)
    world.once()


STALE = {
    "marked": lambda w: w.cli("keep", w.root / "b/x.jpg"),
    "folder kept": lambda w: w.put("b/.dedupd-keep.txt", b""),
    "protected": lambda w: w.configure(protect=[w.root / "b"]),
    "excluded": lambda w: w.configure(exclude=["b"]),
    "keeper excluded": lambda w: w.configure(exclude=["a"]),
    "new companion": lambda w: w.put("b/x.CR2", RAW),
    "tagged": lambda w: os.setxattr(w.root / "b/x.jpg", "user.stars", b"5"),
    "linked": lambda w: os.link(w.root / "b/x.jpg", w.base / "link"),
    "edited": lambda w: w.put("b/x.jpg", picture(2)),
    "keeper edited": lambda w: w.put("a/x.jpg", picture(2)),
    "keeper deleted": lambda w: (w.root / "a/x.jpg").unlink(),
    "twin edited": lambda w: w.put("a/x.mov", CLIP[::-1]),
}


@pytest.mark.parametrize("seed", [0, 1], ids=["copy", "choice"])
@pytest.mark.parametrize("change", STALE)
def test_a_plan_that_is_no_longer_true_is_refused(world, change, seed):
    indexed(
        world, {"a/x.jpg": picture(), "b/x.jpg": picture(seed), "a/x.mov": CLIP, "b/x.mov": CLIP}
    )
    plan = choice(world, "b/x.jpg", "a/x.jpg")
    STALE[change](world)
    with pytest.raises(DedupdError):
        carry_out(world, plan)
    assert not world.held()


def test_a_choice_waives_only_what_was_shown_and_a_purge_names_it_again(world):
    indexed(world, {"a.jpg": picture(), "b.jpg": picture(1), "b.CR2": RAW})
    plan = choice(world, "b.jpg", "a.jpg")
    assert [(Path(f.path).name, f.only_copy) for f in plan.files()] == [
        ("b.jpg", True),
        ("b.CR2", True),
    ]
    [hold] = plan.steps
    unshown = replace(hold.decision, waived=hold.decision.waived[:1])
    with pytest.raises(DedupdError, match=r"b\.CR2"):
        carry_out(world, replace(plan, steps=(QuarantineStep(unshown),)))
    carry_out(world, plan)
    assert "b.CR2; NO COPY" in world.cli("purge", "--older-than", "0", "--yes").out
    assert not world.held()


def test_a_chosen_frame_is_purged_against_what_stays_for_its_keeper(world):
    indexed(world, {f"{n}.jpg": picture(n) for n in range(3)})
    carry_out(world, choice(world, "2.jpg", "1.jpg"))
    carry_out(world, choice(world, "1.jpg", "0.jpg"))
    world.cli("purge", world.root / "2.jpg", "--yes")
    assert [event["keeper"] for event in world.events("purged")] == [str(world.root / "0.jpg")]


def as_first_released(world, **changes):
    """The records as a release that noted no rules left them."""
    with world.open_state() as state:
        for held in state.held_table:
            state.mover.relink(replace(held, rules="", **changes))
        state.store.table("meta").delete(b"rules")


def test_a_raw_that_an_earlier_release_took_unnamed_is_never_purged_and_goes_back(world):
    files = {"a.jpg": picture(), "b.jpg": picture(), "b.CR2": RAW}
    indexed(world, files)
    carry_out(world, choice(world, "b.jpg", "a.jpg"))
    as_first_released(world)
    assert "b.CR2" in world.cli("purge", "--older-than", "0", "--yes").err
    world.once()
    assert visible(world.root) == files


def test_what_earlier_rules_held_is_judged_again(world):
    indexed(world, {"a.jpg": picture(), "tagged.jpg": picture(0, "beach"), "plain.jpg": picture()})
    for name in ("tagged.jpg", "plain.jpg"):
        carry_out(world, choice(world, name, "a.jpg"))
    as_first_released(world, role=Copy())
    world.once()
    assert set(visible(world.root)) == {"a.jpg", "tagged.jpg"}
    assert "keywords" in world.events("restored")[0]["reason"]


def test_a_stored_verdict_counts_only_under_the_rules_that_gave_it(world, monkeypatch):
    indexed(world, {"a.jpg": picture(), "b.jpg": picture(small=True)})
    assert world.json("clean")
    monkeypatch.setattr(
        "dedupd.index.verify.compare.facts.with_surplus_of_stills",
        lambda found, *_: replace(found, adds="a mended fault"),
    )
    assert world.json("clean")
    monkeypatch.setattr("dedupd.index.match.comparer.rules_version", lambda: "mended")
    assert not world.json("clean")


@pytest.mark.parametrize(
    ("name", "stays"),
    [("user.keywords", True), ("user.x", True), ("user.com.dropbox.attrs", False)],
)
@pytest.mark.parametrize("on", ["b.jpg", "b.mov"])
def test_any_attribute_but_known_bookkeeping_keeps_a_picture(world, on, name, stays):
    indexed(world, {"a.jpg": picture(), "a.mov": CLIP})
    files = {"b.jpg": world.put("b.jpg", picture()), "b.mov": world.put("b.mov", CLIP)}
    os.setxattr(files[on], name, b"1")
    world.once()
    assert [path.exists() for path in files.values()] == [stays, stays]


def test_query_weighs_the_companions_of_a_file_outside_the_roots(world):
    indexed(world, {"a.jpg": picture(), "a.mov": CLIP})
    asked = [put(world.base / f"card/{name}.jpg", picture()) for name in "bc"]
    put(world.base / "card/b.mov", CLIP), put(world.base / "card/c.xmp", b"edits")
    assert [row["matches"][0]["moves"] for row in world.json("query", *asked)] == [True, False]


def pruned(world, files):
    for name, data in files.items():
        world.put(name, data)
    rows = world.json("prune", world.root, "--yes")
    assert not world.findings()
    return set(visible(world.root)), " ".join(row["reason"] for row in rows)


def test_prune_keeps_the_only_raw_and_the_only_label(world):
    files = {"a.jpg": picture(), "bb.jpg": picture(), "bb.CR2": RAW}
    files |= {"images/c.jpg": picture(1), "images/dd.jpg": picture(1), "labels/dd.txt": b"0"}
    assert pruned(world, files)[0] == files.keys() - {"a.jpg", "images/c.jpg"}


@pytest.mark.parametrize(
    "labelled",
    [
        {"a.jpg": picture(), "a.txt": b"cat", "b.jpg": picture(), "b.txt": b"dog"},
        {"train/cat/a.jpg": picture(), "train/dog/a.jpg": picture()},
    ],
)
def test_prune_names_clones_whose_labels_disagree_and_keeps_both(world, labelled):
    left, reasons = pruned(world, labelled)
    assert left == set(labelled) and "labels disagree" in reasons


def test_prune_leaves_splits_to_leaks(world):
    files = {f"{name}.jpg": picture() for name in ("train/a", "train/b", "val2017/a")}
    assert pruned(world, files)[0] == {"train/a.jpg", "val2017/a.jpg"}


def test_prune_gives_up_a_frames_label_but_neither_its_raw_nor_a_kept_frame(world):
    frames = dict(list(still_scene().items())[:6])
    labels = {name.replace("jpg", "txt"): name.encode() for name in frames}
    indexed(world, frames | labels | {"004.CR2": RAW})
    world.cli("keep", world.root / "005.jpg")
    left, _ = pruned(world, {})
    assert {"004.jpg", "004.CR2", "005.jpg"} <= left
    assert len(world.held()) >= 3 and all(len(held.parts) == 2 for held in world.held())
    world.cli("undo", "--yes")
    assert len(visible(world.root)) == 13


def test_a_pruned_clone_is_no_choice_and_is_purged_only_with_its_keeper(world):
    files = {"a.jpg": picture(), "b.jpg": picture(), "c.jpg": encode(decode(picture()), quality=70)}
    assert pruned(world, files)[0] == {"a.jpg"}
    assert not any(held.chosen for held in world.held())
    world.cli("purge", world.root / "c.jpg", "--yes")
    (world.root / "a.jpg").unlink()
    assert "not purged" in world.cli("purge", "--older-than", "0", "--yes").err
    world.once()
    assert visible(world.root) == {"b.jpg": picture()}


@pytest.mark.parametrize("then", ["purge", "restore"])
def test_a_held_copy_follows_the_choice_to_give_up_its_keeper(world, then):
    indexed(
        world, {"Photos/b.jpg": picture(1), "Photos/d.jpg": picture(), "Backup/d.jpg": picture()}
    )
    world.cli("clean", "--yes")
    carry_out(world, choice(world, "Photos/d.jpg", "Photos/b.jpg"))
    world.once()
    assert (set(visible(world.root)), world.findings()) == ({"Photos/b.jpg"}, [])
    if then == "purge":
        for name in ("Photos", "Backup"):
            assert "NO COPY" in world.cli("purge", world.root / name, "--yes").out
        assert not world.held()
    else:
        world.cli("restore", world.root / "Photos")
        world.once()
        [copy] = world.held()
        assert (copy.role, copy.lead.keeper) == (Copy(), own(f"{world.root}/Photos/d.jpg"))


@pytest.mark.parametrize("culprit", ["source", "disk"])
def test_a_copy_that_is_not_the_planned_picture_is_never_added(world, monkeypatch, culprit):
    world.once()
    source, write = put(world.base / "card/a.jpg", picture()), os.write
    fingerprint = read_bytes(picture(), "a.jpg", limits=Limits()).fingerprint
    step = Add(
        own(f"{world.root}/new/a.jpg"), fingerprint.size, str(source), fingerprint=fingerprint
    )
    if culprit == "source":
        source.write_bytes(picture(1))
    else:
        monkeypatch.setattr(os, "write", lambda f, b: write(f, bytes(b).replace(b"JFIF", b"JFIX")))
    with pytest.raises(DedupdError, match="card" if culprit == "source" else "check the disk"):
        carry_out(world, Plan((step,)))
    assert not (world.root / "new").exists()


def test_a_sidecar_is_not_added_without_its_picture(world, pool):
    world.once()
    paths = [str(world.root / name) for name in ("a.jpg", "a.jpg.xmp", "b.jpg")]
    steps = (
        Add(paths[0], 1, source=str(world.base / "pulled/a.jpg")),
        Add(paths[1], 1, data=b"x", companion_of=paths[0]),
        Add(paths[2], 1, data=b"y"),
    )
    with world.open_state() as state:
        outcomes = [result for _, result in state.gate.carry_out(Plan(steps), pool.map)]
    assert list(map(type, outcomes)) == [FileNotFoundError, FileNotFoundError, str]
    assert visible(world.root) == {"b.jpg": b"y"}
