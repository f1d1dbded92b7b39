"""Start a command, and turn its errors into a message and an exit code."""

import gc
import importlib
import keyword
import os
import signal
import sys

from dedupd.daemon.cli import console, grammar
from dedupd.daemon.system import text
from dedupd.daemon.system.native import native
from dedupd.index.errors import DedupdError


def script() -> int:
    """The installed command."""
    if "run" in sys.argv:  # a reload that comes early waits until the daemon can take it
        native.hold_back_reloads(True)
    native.prepare_terminal()
    # Imports make many objects and no garbage; collecting during them, and at exit, only costs.
    gc.set_threshold(50_000)
    status = main()
    gc.freeze()
    return status


def main(argv: list[str] | None = None) -> int:
    # The arithmetic here is small; a BLAS thread a core would only cost time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        args = grammar.parser().parse_args(argv)
        if not native.expands_patterns:
            grammar.expand_patterns(args)
        # Most runs need workers, and they start while this process is still importing.
        if args.command in ("run", "groups", "clean", "missing") and argv is None:
            from dedupd.daemon.workers.pool import start_workers_early

            start_workers_early()
        if args.command != "run" and argv is None:
            native.hold_back_reloads(False)
        from dedupd.daemon.settings import load

        name = f"{args.command}_" if keyword.iskeyword(args.command) else args.command
        command = importlib.import_module(f"dedupd.daemon.cli.commands.{name}")
        return int(command.main(args, load(args.config, state_dir=args.state_dir)))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # noqa: TID251
        return 141  # as if SIGPIPE had ended it
    except (DedupdError, OSError) as error:
        console.warn(text.cause(error))
        return 2
    except KeyboardInterrupt:
        console.clear_progress()
        return 128 + signal.SIGINT
