"""The version of the rules follows their code, and nothing else."""

import ast
import io
import tokenize
from pathlib import Path

import pytest

from dedupd.index.rules import digest_of_code, without_prose

TOP = Path(__file__).parents[2]
SOURCE = '''"""A module."""

LIMIT = 3  # in pixels


def judge(name):
    """Say "no"."""
    # It's a comment.
    return name == "#a" or (
        """long"""
    )
'''


def version_of(folder, source):
    (folder / "module.py").write_text(source)
    return digest_of_code([folder])


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ("A module.", "Other\nwords.", False),
        ("  # in pixels", "", False),
        ('    """Say "no"."""\n', "", False),
        ("    # It's a comment.\n", "\n\n", False),
        ("3", "4", True),
        ("#a", "#b", True),
        ("long", "longer", True),
    ],
)
def test_only_a_change_to_the_code_changes_the_version(tmp_path, old, new, changes):
    assert (
        version_of(tmp_path, SOURCE) != version_of(tmp_path, SOURCE.replace(old, new))
    ) == changes


def code_by_pythons_own_parser(source):
    owners = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
    nodes = (node for node in ast.walk(ast.parse(source)) if isinstance(node, owners))
    docstrings = {node.body[0].lineno for node in nodes if ast.get_docstring(node)}
    lines = source.splitlines(keepends=True)
    for token in reversed(list(tokenize.generate_tokens(io.StringIO(source).readline))):
        if token.type == tokenize.COMMENT or (
            token.type == tokenize.STRING and token.start[0] in docstrings
        ):
            first, last = token.start[0] - 1, token.end[0] - 1
            lines[first : last + 1] = [lines[first][: token.start[1]] + lines[last][token.end[1] :]]
    return "".join(lines)


def test_all_of_our_code_counts_and_none_of_its_prose():
    paths = [*TOP.glob("index/*/**/*.py"), *TOP.glob("daemon/[pjl]*/*.py")]
    assert len(paths) > 50
    for path in paths:
        source = path.read_text("utf-8")
        assert without_prose(source).split() == code_by_pythons_own_parser(source).split(), path
