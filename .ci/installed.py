"""Run by the Python of a fresh install: does it do the main job, away from the checkout?"""

import os
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path

from PIL import Image

package = Path(str(files("dedupd")))
assert package.is_relative_to(sys.prefix), package
assert (package / "daemon/web/static/index.html").is_file()

with tempfile.TemporaryDirectory() as home:
    root = Path(home, "Pictures")
    root.mkdir()

    def dedupd(*args):
        command = [Path(sys.executable).with_name("dedupd"), *args]
        subprocess.run(command, cwd=home, env={"HOME": home, "PATH": os.defpath}, check=True)

    picture = Image.effect_mandelbrot((800, 600), (-2, -0.8, 0.6, 1.2), 40).convert("RGB")
    picture.save(root / "original.jpg", quality=95)
    dedupd("run", "--once", root)
    original = Image.open(root / "original.jpg")
    original.resize((400, 300)).rotate(90, expand=True).save(root / "copy.jpg", quality=80)
    dedupd("run", "--once")
    assert [path.name for path in root.glob("*.jpg")] == ["original.jpg"]
    dedupd("restore", "--all")
    dedupd("query", root / "copy.jpg")
