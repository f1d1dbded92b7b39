from dedupd.daemon import event_log
from dedupd.daemon.event_log import EventLog, event
from dedupd.daemon.pipeline.watch import watcher


def test_the_log_rotates_and_reads_back_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr(event_log, "ROTATE_BYTES", 300)
    log = EventLog(str(tmp_path))
    for n in range(100):
        log.append([event("kept", str(n))])
    kept = [int(each["path"]) for each in log.read()]
    assert kept == list(range(kept[0], 100))
    assert len(list(tmp_path.glob("events.jsonl*"))) == event_log.ROTATED_FILES + 1


def test_following_crosses_a_rotation(tmp_path, monkeypatch):
    monkeypatch.setattr(event_log, "ROTATE_BYTES", 100)
    log = EventLog(str(tmp_path))
    followed = log.follow(log.position())
    for n in range(4):
        log.append([event("kept", str(n))])
        assert next(followed)["path"] == str(n)


def test_a_torn_line_is_dropped_before_the_next_is_added(tmp_path):
    log = EventLog(str(tmp_path))
    log.append([event("kept", "a")])
    with open(log.path, "ab") as file:
        file.write(b'{"time": "20')
    log.append([event("kept", "b")])
    assert [event_log.parse(line)["path"] for line in log.lines()] == ["a", "b"]


def test_events_coalesce_to_paths_and_too_many_to_a_rescan():
    kinds, hints = watcher.events, watcher.Hints()
    for each in (
        kinds.FileCreatedEvent("/r/a"),
        kinds.FileModifiedEvent("/r/a"),
        kinds.FileMovedEvent("/r/a", "/r/b"),
        kinds.DirMovedEvent("/r/d", "/r/e"),
        kinds.FileMovedEvent("/r/d/x", "/r/e/x", is_synthetic=True),
    ):
        hints.add(each)
    assert (list(hints.files), hints.folders, hints.lost) == (
        ["/r/a", "/r/b"],
        {"/r/d", "/r/e"},
        False,
    )
    for n in range(watcher.MOST_HINTS):
        hints.add(kinds.FileCreatedEvent(f"/r/{n}"))
    assert hints == watcher.Hints(lost=True)
