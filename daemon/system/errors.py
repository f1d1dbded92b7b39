"""The errors for which work waits, and then resumes by itself."""

from dedupd.daemon.system import durable
from dedupd.index.errors import DedupdError, StoreFullError


class QuarantineOfflineError(DedupdError):
    """The drive that holds a quarantine is unplugged."""


def is_transient(error: BaseException) -> bool:
    no_room = isinstance(error, OSError) and error.errno in durable.NO_ROOM
    return no_room or isinstance(error, StoreFullError | QuarantineOfflineError)
