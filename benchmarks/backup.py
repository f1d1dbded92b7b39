"""Time `check --backup` beside `sha256sum` of the backup.

Usage: python benchmarks/backup.py PHOTOS COUNT
PHOTOS is a folder of pictures, from which a library of COUNT files is made.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from common import dedupd, environment, fill, medians, pictures_in


def main():
    with tempfile.TemporaryDirectory() as scratch:
        top, env = Path(scratch), environment(Path(scratch) / "state")
        library = fill(top / "library", pictures_in(Path(sys.argv[1])), int(sys.argv[2]))
        dedupd(env, "run", "--once", library)
        backup = shutil.copytree(library, top / "backup")
        plain = ["find", backup, "-type", "f", "-exec", "sha256sum", "{}", "+"]
        times = medians(
            3,
            dedupd=lambda: dedupd(env, "check", "--backup", backup),
            sha256sum=lambda: subprocess.run(plain, check=True, stdout=subprocess.DEVNULL),
        )
        size = sum(path.stat().st_size for path in backup.iterdir()) >> 20
        print(f"{size:,} MB:", ", ".join(f"{name} {each:.1f} s" for name, each in times.items()))


if __name__ == "__main__":
    main()
