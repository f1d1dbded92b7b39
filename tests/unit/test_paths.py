"""Arithmetic on paths, and that it is done in one module."""

import re
from pathlib import Path

import pytest
from systems import own

from dedupd.daemon.system import paths

SOURCE = Path(paths.__file__).parents[1]
BY_HAND = re.compile(r"""below\([^\n]*"/"\)|f"\{[\w.]+\}/\{|\.(?:r?partition|count)\("/"\)""")
# These deal in the names inside archives, in addresses, and in one system's own tables.
OTHER_SLASHES = "sources", "system", "auth.py", "hosts.py", "previews.py"


def test_no_other_module_takes_paths_apart_or_joins_them_by_hand():
    files = [
        f for f in SOURCE.rglob("*.py") if not {*f.relative_to(SOURCE).parts} & {*OTHER_SLASHES}
    ]
    assert len(files) > 100
    assert not [file.name for file in files if BY_HAND.search(file.read_text("utf-8"))]


@pytest.mark.parametrize(
    ("path", "folder", "inner"),
    [("/a/b", "/a", "b"), ("/a", "/a", ""), ("/a", "/", "a"), ("/ab", "/a", None)],
)
def test_a_path_is_within_a_folder_only_at_a_separator(path, folder, inner):
    path, folder = own(path), own(folder)
    assert paths.is_within(path, folder) == (inner is not None)
    if inner:
        assert (paths.relative(path, folder), paths.joined(folder, inner)) == (inner, path)


def test_the_way_up_ends_at_the_top():
    assert list(paths.upwards("/a/b")) == ["/a/b", "/a"]
    assert list(paths.upwards("/a", with_top=True)) == ["/a", "/"]
    assert list(paths.upwards("/")) == []


def test_names_fold_by_letter_case_and_unicode_form():
    assert paths.folded("CAFE\u0301") == paths.folded("caf\u00e9")
