import os
import shlex

import click
import pytest

from gatepost.surfaces.cli import root
from gatepost.surfaces.cli.build import Invocation
from gatepost.surfaces.cli.guide import EXAMPLES
from tests.support.cli import gatepost


@pytest.mark.parametrize("line", EXAMPLES.read_text("utf-8").splitlines())
def test_an_example_is_a_valid_call_and_is_in_the_help_of_its_command(line):
    command, words = root, shlex.split(line)[1:]
    context = click.Context(root, obj=Invocation())
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        command = command.get_command(context, words.pop(0))
    assert line in command.get_help(command.make_context(command.name, words, context))


def test_help_lists_each_command_once_and_the_first_steps_first():
    page = gatepost("--help").stdout.partition("Getting started:")[2]
    listed = [line.split()[0] for line in page.splitlines() if line[:2] == "  " and line[2] != " "]
    assert listed[0] == "demo"
    assert sorted(listed) == root.list_commands(click.Context(root))


@pytest.mark.parametrize("module", ["click", "gatepost.operations.status"])
def test_ctrl_c_during_an_import_is_an_interruption_like_any_other(module, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import signal, sys\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "class Finder:\n"
        "    def find_spec(name, *_):\n"
        f"        if name == {module!r}:\n"
        "            signal.raise_signal(signal.SIGINT)\n"
        "sys.meta_path.insert(0, Finder)\n"
    )
    ran = gatepost("status", env=os.environ | {"PYTHONPATH": str(tmp_path)}, code=130)
    assert "Interrupted" in ran.stderr and "Traceback" not in ran.stderr
