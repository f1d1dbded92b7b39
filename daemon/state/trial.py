"""A copy of the state folder to throw away, for a dry run on a folder that is no root yet."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import INDEX
from dedupd.index.storage.store import Store


def discard_trial(state_dir: str) -> None:
    """The caller holds the daemon's lock, so one that is there was left by a crash."""
    shutil.rmtree(os.path.join(state_dir, "trial"), ignore_errors=True)


@contextmanager
def trial_settings(settings: Settings) -> Iterator[Settings]:
    """The same settings, with the copy as their state folder."""
    real, copy = settings.state_dir, os.path.join(settings.state_dir, "trial")
    os.mkdir(copy, 0o700)
    try:
        if os.path.isdir(os.path.join(real, INDEX)):
            with closing(Store(os.path.join(real, INDEX))) as store:
                store.copy_to(os.path.join(copy, INDEX))
        for name in ("roots.json", "token"):
            with suppress(FileNotFoundError):
                shutil.copy(os.path.join(real, name), copy)
        yield settings.model_copy(update={"state_dir": copy})
    finally:
        discard_trial(real)
