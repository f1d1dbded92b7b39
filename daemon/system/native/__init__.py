"""The operating system that dedupd runs on. `interface.py` says what each one must offer."""

import sys

from dedupd.daemon.system.native.interface import System

if sys.platform == "win32":
    from dedupd.daemon.system.native.windows import Windows as _Own
elif sys.platform == "darwin":
    from dedupd.daemon.system.native.macos import MacOS as _Own
else:
    from dedupd.daemon.system.native.linux import Linux as _Own

native: System = _Own()
