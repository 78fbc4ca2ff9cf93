"""Who may run each of Gatepost's own commands, and what each one changes.

Every command declares this where it is defined. The gates lie below the commands and cannot import
them, so they read own_commands.toml, which scripts/reference.py writes from the declarations.
"""

from enum import Enum
from functools import cache

from msgspec import Struct

from gatepost.core.data import load_data

FILE = "core/calls/own_commands.toml"


class Who(Enum):
    """Who may run a command. An operator is a person, as opposed to an agent or a check."""

    ANYONE = "anyone"
    OPERATOR = "operator"


class Changes(Enum):
    """What a command may change. Plan mode and manual mode stop only `MORE`."""

    NOTHING = "nothing"
    # What Gatepost notes for a session: its work, mode, asks, helpers, messages and staged facts.
    RECORDS = "records"
    MORE = "more"  # files, branches, goals, settings or processes


class Access(Struct, frozen=True):
    """What a command declares about itself."""

    who: Who
    changes: Changes
    only_with: str = ""  # a parameter without which the command changes nothing
    operator_flag: str = ""  # a flag that only an operator may give


class Declaration(Struct, frozen=True, omit_defaults=True):
    """A command's declaration, with parameters spelt as on the command line."""

    who: Who
    changes: Changes
    only_with: str = ""  # an option such as `--repair`, or an operand such as `ID`
    operator_flag: str = ""
    tool: str = ""  # its name among an agent's MCP tools, if it is one
    valued: tuple[str, ...] = ()  # the options that take a value


@cache
def commands() -> dict[str, Declaration]:
    """Return every command by its words, such as `goal add`. The program itself is under ""."""
    return load_data(FILE, dict[str, Declaration])


def has_subcommands(name: str) -> bool:
    return any(other.startswith(f"{name} ") for other in commands())


def identifier(name: str) -> str:
    """Return a command's words as one name, which is what an operator's MCP client calls it."""
    return name.replace(" ", "_").replace("-", "_")


def command_of_tool(tool: str) -> Declaration | None:
    """Return the command behind an MCP tool of an agent's, or else of an operator's."""
    return _tools().get(tool)


def as_tool_call(command: str) -> str:
    """Return advice to run a command, reworded for an agent whose shell cannot run ours.

    Anything but one of our commands that has a tool is returned as it is.
    """
    program, *words = command.split() or [""]
    if program != "gatepost" or "&&" in words:
        return command
    if words[:1] == ["land"]:  # its tool only queues the branch, as `goal submit` does
        words[:1] = ["goal", "submit"]
    for length in (2, 1):
        declared = commands().get(" ".join(words[:length]))
        if declared:
            call = " ".join([f"the tool {declared.tool}", *words[length:]])
            return call if declared.tool else command
    return command


@cache
def _tools() -> dict[str, Declaration]:
    operators = {identifier(name): command for name, command in commands().items() if name}
    agents = {command.tool: command for command in commands().values() if command.tool}
    return operators | agents
