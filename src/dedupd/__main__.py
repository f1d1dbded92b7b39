import sys

from dedupd.daemon.cli import script

sys.exit(script())
