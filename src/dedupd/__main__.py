import sys

from dedupd.daemon.cli.main import script

sys.exit(script())
