import shutil
import subprocess
import sys
from pathlib import Path

import pytest

UNITS = Path(__file__).parents[2] / "systemd"
pytestmark = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")


@pytest.mark.parametrize("name", ["dedupd.service", "user/dedupd.service"])
def test_the_units_verify(tmp_path, name):
    text = (UNITS / name).read_text()
    installed = text.split("ExecStart=")[1].split()[0]
    (tmp_path / "dedupd.service").write_text(text.replace(installed, sys.executable))
    command = ["systemd-analyze", "verify", "--recursive-errors=no", tmp_path / "dedupd.service"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_system_unit_is_exposed_no_more_than_2_0():
    command = ["systemd-analyze", "security", "--offline=true", "--threshold=20"]
    done = subprocess.run([*command, UNITS / "dedupd.service"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-200:]
