"""The policy, as a table: what differs from a plain copy of a plain keeper, and why it stays."""

from dataclasses import replace

import pytest
from systems import own

from dedupd.daemon.engine.decision import why_no_keeper
from dedupd.daemon.engine.losses import losses
from dedupd.daemon.policy.files import Companion, File, ManagedFolder, Occasion, Place, Rules
from dedupd.daemon.policy.objections import WAIVABLE, Why, because, objections_to
from dedupd.daemon.policy.preference import in_order_of_preference, why_preferred
from dedupd.index.comparison import SAME_BYTES, Comparison, Kind
from dedupd.index.formats import Format
from dedupd.index.jobs import run_here
from dedupd.index.limits import Limits
from dedupd.index.records import FileState, Fingerprint, Mark, Stamp, Trait

ROOT, A, B = map(own, ("/r", "/r/a", "/r/b"))
PICTURE = Fingerprint(bytes(32), 9, Format.JPEG, Trait(0), 40, 30, 3.0)
FILE = File(own("/r/b/x.jpg"), PICTURE, Stamp(9, 5, 5, 1), Place(B))
KEEPER = File(own("/r/a/x.jpg"), PICTURE, Stamp(9, 5, 5, 2), Place(A))
DAY = 86400
ARRIVAL, COMMAND, CONTENT = Occasion
ALWAYS, MOVES, BY_ITSELF, NEVER = set(Occasion), {ARRIVAL, COMMAND}, {ARRIVAL}, set()


def at(folder, **place):
    return {"place": Place(folder, **place)}


def named(albums):
    return lambda folder: albums.get(folder, "")


def companion(**facts):
    return {"companions": (Companion(own("/r/b/x.mov"), Stamp(1, 1, 1, 3), **facts),)}


def case(why, when, file=None, keeper=None, comparison=SAME_BYTES, **rules):
    pair = replace(FILE, **file or {}), replace(KEEPER, **keeper or {})
    return pytest.param(why, when, *pair, comparison, rules, id=why.name.lower())


TAG = frozenset([("user.xdg.tags", b"trip")])
TREE = at(B, work_tree=B)
IMMICH, CUT = ManagedFolder(A, "Immich"), replace(PICTURE, traits=Trait.DAMAGED)
TABLE = [
    case(Why.DIFFERENT, ALWAYS, comparison=Comparison(Kind.SIMILAR, "a dot")),
    case(Why.BETTER, ALWAYS, comparison=Comparison(Kind.COPY, "", better="more pixels")),
    case(Why.ADDS, ALWAYS, comparison=Comparison(Kind.PIXEL, "", adds="a caption")),
    case(Why.ATTRIBUTES, ALWAYS, {"tags": TAG}),
    case(Why.ATTRIBUTES, NEVER, {"tags": TAG}, {"tags": TAG}),
    case(Why.SAME_FILE, ALWAYS, {"stamp": KEEPER.stamp._replace(ctime_ns=6)}),
    case(Why.SAME_FILE, ALWAYS, {"stamp": KEEPER.stamp, "device": 7}),
    case(Why.KEEPER_SHORT_LIVED, ALWAYS, keeper=at(A, short_lived=A)),
    case(Why.KEEPER_IN_MEMORY, ALWAYS, keeper=at(A, is_in_memory=True)),
    case(Why.KEEPER_IN_MEMORY, NEVER, at(B, is_in_memory=True), at(A, is_in_memory=True)),
    case(Why.KEEPER_IN_STORE, ALWAYS, keeper=at(A, store=IMMICH), prefer=(ROOT,)),
    case(Why.KEEPER_IN_STORE, NEVER, keeper=at(A, store=IMMICH), prefer=(A,)),
    case(Why.KEEPER_IN_STORE, NEVER, keeper=at(A, store=replace(IMMICH, has_originals=True))),
    case(Why.KEEPER_DAMAGED, ALWAYS, keeper={"fingerprint": replace(CUT, digest=b"other")}),
    case(Why.KEEPER_DAMAGED, NEVER, {"fingerprint": CUT}, {"fingerprint": CUT}),
    case(Why.IN_STORE, MOVES, at(own("/r/a/b"), store=IMMICH), only_in=(ROOT,)),
    case(Why.IN_STORE, NEVER, at(own("/r/a/b"), store=IMMICH), only_in=(own("/r/a/b"),)),
    case(Why.IN_STORE, NEVER, at(own("/r/a/b"), store=replace(IMMICH, is_inbox=True))),
    case(Why.HIDES_ANOTHER, MOVES, {"hides_another": True}),
    case(Why.OTHER_OWNER, ALWAYS, {"owner": 1}),
    case(Why.OTHER_OWNER, NEVER, {"owner": 1}, across_owners=True),
    case(Why.PROTECTED, MOVES, {"is_protected": True}),
    case(Why.PROTECTED, NEVER, keeper={"is_protected": True}),
    case(Why.EXCLUDED, MOVES, {"is_excluded": True}),
    case(Why.EXCLUDED, ALWAYS, keeper={"is_excluded": True}),
    case(Why.READ_ONLY, MOVES, at(B, is_writable=False)),
    case(Why.RESTORED, MOVES, {"marks": Mark.RESTORED}),
    case(Why.KEPT, MOVES, {"marks": Mark.KEPT}),
    case(Why.KEPT_FOLDER, MOVES, at(B, kept=B), only_in=(B,)),
    case(Why.HARD_LINKS, MOVES, {"links": 2}),
    case(Why.BELONGS_TO, MOVES, {"belongs_to": own("/r/b/x.heic")}),
    case(Why.COMPANION_LINK, MOVES, companion(is_link=True)),
    case(Why.COMPANION_KEPT, MOVES, companion(is_kept=True)),
    case(Why.COMPANION_KEPT, NEVER, companion(is_kept=True, shared_with=(own("/r/b/x.heic"),))),
    case(Why.EXCLUDED, MOVES, companion(is_excluded=True)),
    case(Why.COMPANION_IN_LIBRARY, BY_ITSELF, companion(in_library=True)),
    case(Why.WORK_TREE, MOVES, TREE),
    case(Why.WORK_TREE, MOVES, TREE, only_in=(ROOT,)),
    case(Why.WORK_TREE, NEVER, TREE, only_in=(B,)),
    case(Why.NOT_NAMED, MOVES, only_in=(own("/r/bb"),)),
    case(Why.NOT_EXACT, ALWAYS, comparison=Comparison(Kind.PIXEL, ""), exact_only=True),
    case(Why.PREFERRED, MOVES, prefer=(B,)),
    case(Why.PREFERRED, MOVES, prefer=(B, A)),
    case(Why.PREFERRED, NEVER, prefer=(A, B)),
    case(Why.KEEPER_PASSING, MOVES, keeper=at(A, passing=A)),
    case(Why.KEEPER_PASSING, MOVES, keeper=at(A, passing=A), prefer=(ROOT,)),
    case(Why.KEEPER_PASSING, NEVER, keeper=at(A, passing=A), prefer=(A,)),
    case(Why.KEEPER_PASSING, NEVER, at(B, passing=ROOT), at(A, passing=ROOT)),
    case(Why.KEEPER_ON_PURPOSE, MOVES, keeper=at(A, kept=A)),
    case(Why.KEEPER_ON_PURPOSE, MOVES, keeper=at(A, work_tree=A), prefer=(ROOT,)),
    case(Why.KEEPER_ON_PURPOSE, NEVER, keeper=at(A, work_tree=A), prefer=(A,)),
    case(Why.KEEPER_ON_PURPOSE, MOVES, albums=named({A: A})),
    case(Why.ALBUM, MOVES, albums=named({B: B})),
    case(Why.ALBUM, NEVER, albums=named({B: B}), only_in=(B,)),
    case(Why.ALBUM, NEVER, albums=named({B: A, A: A})),
    case(Why.ALBUM, NEVER, at(B, passing=B), albums=named({B: B})),
    case(Why.KEEPER_OUTSIDE, MOVES, keeper=at(A, is_watched=False)),
    case(Why.KEEPER_OUTSIDE, NEVER, at(B, is_watched=False), at(A, is_watched=False)),
    case(Why.KEEPER_MIRRORS, MOVES, at(B, top=B), at(A, top=A, root=1)),
    case(Why.KEEPER_MIRRORS, NEVER, at(B, top=B), at(A, top=A, root=1), prefer=(A,)),
    case(
        Why.KEEPER_MIRRORS, NEVER, at(B, top=B), at(A, top=A, root=1), may_mirror=lambda *_: False
    ),
    case(Why.KEEPER_MIRRORS, NEVER, at(B, top=B, root=1), at(A, top=A)),
    case(Why.BACKUP, BY_ITSELF, {"backup_of": own("/s/b/x.jpg")}),
    case(Why.KEEPER_RESTORED, BY_ITSELF, {"seen": 1}, {"seen": 2, "marks": Mark.RESTORED}),
    case(Why.KEEPER_RESTORED, NEVER, {"seen": 2}, {"seen": 1, "marks": Mark.RESTORED}),
    case(Why.IN_LIBRARY, BY_ITSELF, {"state": FileState.LIBRARY}),
    case(Why.CHANGED_IN_PLACE, BY_ITSELF, {"state": FileState.CHANGED}),
    case(Why.NOT_IN_INBOX, BY_ITSELF, at(B, is_inbox=False)),
    case(Why.KEEPS_RETURNING, BY_ITSELF, {"times_quarantined": 3}),
    case(Why.KEEPS_RETURNING, NEVER, {"times_quarantined": 2}),
    case(Why.FRESH_DUPLICATE, BY_ITSELF, {"duplicate_of": "x.jpg"}, now=DAY - 1),
    case(Why.FRESH_DUPLICATE, NEVER, {"duplicate_of": "x.jpg"}, now=DAY + 1),
    case(Why.FRESH_DUPLICATE, BY_ITSELF, {"duplicate_of": "x", "seen": 10**10}, now=DAY + 1),
]


@pytest.mark.parametrize(("why", "when", "file", "keeper", "comparison", "rules"), TABLE)
def test_an_objection_is_raised_just_when_it_applies(why, when, file, keeper, comparison, rules):
    for occasion in Occasion:
        pair = (replace(each, companions=()) for each in (file, keeper))
        lost = run_here(losses(*pair, comparison, in_full=False), Limits()).found
        given = Rules(occasion, **rules)
        refusal = why_no_keeper(replace(file, data=b""), keeper, given)
        found = [
            *lost,
            *filter(None, [refusal]),
            *objections_to(file, keeper, comparison, given),
        ]
        assert [each.why for each in found] == ([why] if occasion in when else [])
        assert all("{" not in str(each) for each in found)


def test_no_choice_waives_protection_an_exclusion_or_a_mark():
    assert not WAIVABLE & {Why.PROTECTED, Why.EXCLUDED, Why.KEPT, Why.KEPT_FOLDER, Why.SAME_FILE}


def test_braces_in_a_name_stay_text():
    assert str(because(Why.BELONGS_TO, "{0.x}.jpg")) == "it belongs to {0.x}.jpg"


WORSE = [
    (at(B, work_tree=B), "Git repository"),
    (at(B, passing=B), "like a backup"),
    ({"fingerprint": replace(PICTURE, width=20)}, "more pixels"),
    ({"fingerprint": replace(PICTURE, traits=Trait.LOSSLESS)}, "converted"),
    ({"marks": Mark.RESTORED}, "restored"),
    (at(B, root=1), "its folder first"),
    ({"path": own("/r/b/x (1).jpg")}, "named like a copy"),
    (at(B, untidy=1), "unsorted"),
    ({"stamp": Stamp(9, 6, 5, 1)}, "older"),
]


@pytest.mark.parametrize("turn", range(len(WORSE)))
def test_an_earlier_ground_for_keeping_outweighs_every_later_one(turn):
    rules, (worse, words) = Rules(COMMAND), WORSE[turn]
    other = replace(FILE, **worse)
    for later, _ in [({}, ""), *WORSE[turn + 1 :]]:
        keeper = replace(KEEPER, **later)
        assert in_order_of_preference([other, keeper], rules) == [keeper, other]
        assert words in why_preferred(keeper, other, rules)
