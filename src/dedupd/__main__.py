import sys

from dedupd.daemon.cli import main

sys.exit(main())
