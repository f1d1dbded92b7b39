"""What a file counts as once it has been read."""

import pytest

from dedupd.daemon.pipeline.intake.entries import state_after_reading
from dedupd.index.records import Entry, FileState, Mark, Stamp

LIBRARY, ARRIVAL, CHANGED = FileState


def entry(picture, state=LIBRARY, marks=Mark.WAS_WHOLE):
    return Entry("/a.jpg", Stamp(1, 0, 0, 1), picture, 0, state, marks)


@pytest.mark.parametrize(
    ("first_scan", "old", "picture", "state"),
    [
        (True, None, 1, LIBRARY),
        (False, None, 1, ARRIVAL),
        (False, None, 0, LIBRARY),
        (False, entry(1), 1, LIBRARY),
        (False, entry(1), 2, CHANGED),
        (True, entry(1), 2, LIBRARY),
        (False, entry(1, ARRIVAL), 2, ARRIVAL),
        (False, entry(1, marks=Mark(0)), 2, ARRIVAL),
        (False, entry(0, marks=Mark.RETRY | Mark.WAS_WHOLE), 2, LIBRARY),
    ],
)
def test_only_a_new_or_completed_file_is_an_arrival(first_scan, old, picture, state):
    assert state_after_reading(first_scan, old, picture) is state
