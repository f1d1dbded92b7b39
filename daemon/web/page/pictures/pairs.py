"""What the viewer says about two files."""

from functools import partial
from typing import Any

from dedupd.daemon.engine.context import Context
from dedupd.daemon.engine.losses import losses
from dedupd.daemon.engine.notes import read_note
from dedupd.daemon.engine.selection import KeeperSelector
from dedupd.daemon.policy.files import File, Occasion
from dedupd.daemon.policy.objections import Why
from dedupd.daemon.web.page.pictures.cards import related_cards
from dedupd.daemon.web.page.wording import Short, readable, worded
from dedupd.index.comparison import ORIENTATIONS
from dedupd.index.imaging.orientation import turn_box, undo
from dedupd.index.jobs import Task, in_worker
from dedupd.index.match import matching
from dedupd.index.metadata.model.contents import APPENDED
from dedupd.index.records import NOT_WHOLE
from dedupd.index.work import index


def about_pair(context: Context, left: File, right: File, short: Short) -> Task[dict[str, Any]]:
    """How the right file stands to the left one, and each tag that either holds."""
    selector = KeeperSelector(context.trusting_likely(True), context.rules(Occasion.COMMAND))
    verdict = yield from selector.compare(right, left)
    turn = matching.relate(right.fingerprint, 0, left.fingerprint).turn
    lost = (yield from losses(right, left, verdict, in_full=True)).found
    both = left, right
    ours, theirs = ((each.side, read_note(each.sidecar) if each.sidecar else b"") for each in both)
    call = partial(index.media.side_by_side.tag_lines, ours, theirs)
    lines = yield from in_worker(call, carries_bytes=True)
    # What is left of a picture that is cut short reads as bytes after its end.
    if any(each.fingerprint.traits & NOT_WHOLE for each in both):
        lines = [line for line in lines if line.label != APPENDED]
    return {
        "orientation": ORIENTATIONS[turn] if turn else "",
        "verdict": verdict.reason,
        "losses": [worded(each, short) for each in lost if each.why is not Why.DIFFERENT],
        "region": verdict.region and turn_box(verdict.region, undo(turn)),
        "related": [related_cards((c.path, c.stamp.size) for c in f.companions) for f in both],
        "tags": [(label, *readable(label, a, b), is_same) for label, a, b, is_same in lines],
    }
