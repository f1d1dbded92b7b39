"""A worker process: run jobs from a pipe until it closes. A decoder's crash ends only this."""

import gc
import os
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

from dedupd.daemon.system import kernel
from dedupd.index.errors import DedupdError, UnreadableError, raise_if_internal
from dedupd.index.jobs import Job
from dedupd.index.limits import Limits

_OUT_OF_MEMORY = "there was not enough memory to decode it"
# To get fresh pages for each picture's planes would take a fifth of verification's time.
_MOST_KEPT, _LARGEST_REUSED = 512 << 20, 32 << 20


def main() -> None:
    # The parent decides when to stop, also when a terminal signals the whole group.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    kernel.be_ended_first()
    gc.set_threshold(50_000)
    pipe = Connection(int(sys.argv[1]))
    import dedupd.index.media.kinds  # noqa: F401 - nearly every job needs it; load it meanwhile

    with suppress(EOFError, ConnectionError):
        while True:
            job, limits, seconds = pipe.recv()
            kernel.keep_freed_memory(_LARGEST_REUSED, min((limits.share or 0) // 8, _MOST_KEPT))
            # The default action of SIGALRM ends even a decoder that never returns to Python.
            signal.setitimer(signal.ITIMER_REAL, seconds)
            try:
                result = _run(job, limits)
            except (DedupdError, OSError) as error:
                result = error
            signal.setitimer(signal.ITIMER_REAL, 0)
            pipe.send(result)
    os._exit(0)


def _run(job: Job, limits: Limits) -> object:
    try:
        return job.run(limits)
    except (DedupdError, OSError):
        raise
    except MemoryError:
        raise UnreadableError(_OUT_OF_MEMORY) from None
    except Exception as error:
        raise_if_internal(error)
        raise UnreadableError(f"decoding failed ({str(error) or type(error).__name__})") from None


if __name__ == "__main__":
    main()
