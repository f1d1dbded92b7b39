"""Calls that only one system has stay where a port to another system will look for them."""

import re
from pathlib import Path

TOP = Path(__file__).parents[2]
CALL = re.compile(
    r"\b(?:fcntl|ctypes|O_NOFOLLOW)\b|[\"']/proc\b|\w+xattr\("
    r"|\bos\.(?:gete?[ug]id|[lf]?chown|posix_fadvise)\b|^import (?:pwd|grp)\b",
    re.MULTILINE,
)


def modules_with(pattern):
    paths = (path for package in ("daemon", "index") for path in (TOP / package).rglob("*.py"))
    return {
        p.relative_to(TOP).as_posix() for p in paths if re.search(pattern, p.read_text("utf-8"))
    }


def test_only_the_system_modules_make_them():
    own = "daemon/system/native/", "index/system/"
    assert {name for name in modules_with(CALL) if not name.startswith(own)} == {"index/limits.py"}


def test_every_change_of_mode_goes_through_the_function_that_skips_an_idle_one():
    expected = {f"daemon/system/native/{name}.py" for name in ("posix", "windows")}
    assert modules_with(r"chmod\(|copymode\(|copystat\(") == expected
