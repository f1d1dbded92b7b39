"""A worker process: run jobs from a pipe until it closes. A decoder's crash ends only this."""

import faulthandler
import gc
import os
import signal
import sys
from contextlib import suppress

from dedupd.daemon.system.native import native
from dedupd.daemon.workers import link
from dedupd.index.errors import DedupdError, UnreadableError, raise_if_internal
from dedupd.index.jobs import Job
from dedupd.index.limits import Limits

_IDLE_SECONDS = 0.2
_OUT_OF_MEMORY = "there was not enough memory to decode it"
# To get fresh pages for each picture's planes would take a fifth of verification's time.
_MOST_KEPT, _LARGEST_REUSED = 512 << 20, 32 << 20


def main() -> None:
    # The parent decides when to stop, also when a terminal signals the whole group.
    for number in (*native.stop_signals, *native.reload_signals):
        signal.signal(number, signal.SIG_IGN)
    native.become_a_worker()
    gc.set_threshold(50_000)
    pipe = link.to_parent()[0]
    import dedupd.index.media.kinds  # noqa: F401 - nearly every job needs it; load it meanwhile

    with suppress(EOFError, ConnectionError):
        while True:
            if "av" not in sys.modules and not native.readable([pipe.fileno()], _IDLE_SECONDS):
                import av  # noqa: F401 - to verify a JPEG needs it, and now nobody is waiting
            job, limits, seconds = pipe.recv()
            native.keep_freed_memory(_LARGEST_REUSED, min((limits.share or 0) // 8, _MOST_KEPT))
            # Its thread ends even a decoder that never returns to Python, with the exit code 1.
            faulthandler.dump_traceback_later(seconds, exit=True)
            try:
                result = _run(job, limits)
            except (DedupdError, OSError) as error:
                result = error
            faulthandler.cancel_dump_traceback_later()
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
