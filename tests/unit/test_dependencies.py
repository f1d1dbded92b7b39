"""What dedupd needs of a library and could lose unseen. CI runs this on the lowest versions too."""

import rawpy
from systems import only_on_linux
from world import wait_until

from dedupd.daemon.pipeline.watch.watcher import Watch
from dedupd.daemon.roots.exclusions import Exclusions


def test_rawpy_gives_the_date_of_a_raw_file_that_has_no_exif():
    assert hasattr(rawpy.RawPy, "other")


@only_on_linux("only Linux has inotify")
def test_watchdog_calls_each_method_that_dedupd_overrides(tmp_path, monkeypatch):
    from dedupd.daemon.pipeline.watch import inotify

    due = set()

    def listen_to(owner, name, method):
        def noted(*arguments, **options):
            due.discard(name)
            return method(*arguments, **options)

        due.add(name)
        monkeypatch.setattr(owner, name, noted)

    for owner in (inotify._Watches, inotify._InotifyEmitter):
        for name, method in list(vars(owner).items()):
            if callable(method) and not name.startswith("__"):
                listen_to(owner, name, method)
    watch = Watch(str(tmp_path), Exclusions([], []), lambda: None)
    try:
        wait_until(lambda: watch.take().lost)
        (tmp_path / "a").mkdir()
        wait_until(lambda: watch.take().folders)
        (tmp_path / "a").rename(tmp_path / "b")
        wait_until(lambda: not due)
    finally:
        watch.stop()
