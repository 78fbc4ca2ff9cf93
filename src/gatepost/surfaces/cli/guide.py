"""What `--help` adds to the commands' own words: an order to meet them in, and examples."""

import inspect
from collections.abc import Iterator
from pathlib import Path

import click

EXAMPLES = Path(__file__).with_name("examples.txt")
_SECTIONS = {
    "Getting started": ("demo", "install", "init", "status", "serve", "doctor", "uninstall"),
    "The action gate": ("asks", "explain", "mode", "off", "verdicts"),
    "The work gate": ("work", "plans", "undo"),
    "The landing gate": ("land", "goal", "run", "audit", "key"),
}


def sections(words: list[str]) -> Iterator[tuple[str, list[str]]]:
    for title, chosen in _SECTIONS.items():
        yield title, list(chosen)
    yield (
        "More",
        [word for word in words if not any(word in chosen for chosen in _SECTIONS.values())],
    )


def with_examples(command: click.Command) -> click.Command:
    """They are kept out of an operation's own help, which agents are sent too. A group shows one of each command."""
    lines = [
        line for line in EXAMPLES.read_text("utf-8").splitlines() if line.split()[1] == command.name
    ]
    firsts = []
    for name, child in getattr(command, "commands", {}).items():
        own = [line for line in lines if line.split()[2:3] == [name]]
        _append(child, own)
        firsts += own[:1]
        lines = [line for line in lines if line not in own]
    _append(command, lines + firsts)
    return command


def _append(command: click.Command, lines: list[str]) -> None:
    if lines and "\b" not in (command.help or ""):
        command.help = (
            inspect.cleandoc(command.help or "") + "\n\n\b\nExamples:\n  " + "\n  ".join(lines)
        )
