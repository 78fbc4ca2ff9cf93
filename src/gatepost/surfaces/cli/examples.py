"""The examples in `--help` and the manual. All are in examples.txt.

They are kept out of the operations' docstrings, which agents are sent as their tools' descriptions.
"""

import inspect

import click

from gatepost.core.data import load_text


def examples() -> list[str]:
    return load_text("surfaces/cli/examples.txt").splitlines()


def words_of(example: str) -> list[str]:
    """Return the words that follow `gatepost` in an example."""
    words = example.split()
    return words[words.index("gatepost") + 1 :]


def with_examples(command: click.Command) -> click.Command:
    """Add its examples to a command's help. A group also shows the first of each subcommand."""
    remaining = [line for line in examples() if words_of(line)[0] == command.name]
    firsts = []
    for name, subcommand in getattr(command, "commands", {}).items():
        own = [line for line in remaining if words_of(line)[1:2] == [name]]
        _append(subcommand, own)
        firsts += own[:1]
        remaining = [line for line in remaining if line not in own]
    _append(command, remaining + firsts)
    return command


def _append(command: click.Command, lines: list[str]) -> None:
    # After `\b`, click leaves a paragraph's lines as they are.
    heading = "\n\n\b\nExamples:"
    text = inspect.cleandoc(command.help or "")
    if lines and heading not in text:
        command.help = "\n  ".join([text + heading, *lines])
