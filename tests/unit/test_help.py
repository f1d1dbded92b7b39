import re
import shlex

import pytest

from dedupd.daemon.cli import grammar

COMMANDS = re.findall(r"^    (\w+) ", grammar.parser().format_help(), re.M)


def test_every_command_is_listed():
    assert {"run", "clean", "import", "damaged", "calibrate"} <= set(COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_example_in_the_help_is_a_valid_command(command, capsys):
    with pytest.raises(SystemExit):
        grammar.parser().parse_args([command, "--help"])
    for example in re.findall(r"^  dedupd (.*)", capsys.readouterr().out, re.M):
        assert grammar.parser().parse_args(shlex.split(example)).command == command
