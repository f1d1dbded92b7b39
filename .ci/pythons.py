"""Print the releases of Python in `micromamba search --json`, such as 3.14, the newest first."""

import json
import re
import sys

versions = (package["version"] for package in json.load(sys.stdin)["result"]["pkgs"])
minors = {int(found[1]) for each in versions if (found := re.fullmatch(r"3\.(\d+)\.\d+", each))}
for minor in sorted(minors, reverse=True):
    if minor > 11:
        print(f"3.{minor}")
