"""Times before 1970, which the C library of Windows refuses."""

from datetime import UTC, datetime

from dedupd.index.metadata.dates.taken import by_utc
from dedupd.index.metadata.model.moments import in_zone, time_at

WEDDING = datetime(1962, 7, 14, 12, 7, tzinfo=UTC)


def test_a_time_before_1970_is_read_in_any_zone():
    assert in_zone(time_at(WEDDING.timestamp()), None) == WEDDING
    [taken] = by_utc(WEDDING.timestamp(), (51.5, 0.0))
    assert taken.moment.clock == "1962-07-14T13:07:00"


def test_a_time_before_1970_with_no_position_is_read_in_this_machines_zone():
    [taken] = by_utc(WEDDING.timestamp(), None)
    assert datetime.fromisoformat(taken.moment.clock + taken.moment.zone) == WEDDING
