"""What a call of `gatepost` does, as its commands declare it.

An undeclared one is an operator's.
"""

import msgspec

from gatepost.core.calls.action import Action
from gatepost.core.calls.effect import Hazard, OwnCommand
from gatepost.core.calls.gate import SERVER
from gatepost.core.calls.own_commands import (
    Changes,
    Declaration,
    Who,
    command_of_tool,
    commands,
    has_subcommands,
)
from gatepost.shell.arguments import Arguments, Syntax
from gatepost.shell.call import Call
from gatepost.shell.programs.network import request
from gatepost.shell.value import HOLE, UNKNOWN, Value

_HELP = ("--help", "-h")


def gatepost(call: Call, _: Arguments) -> Value:
    name, words = _split_command(call.args)
    command = commands().get(name)
    arguments = Arguments(words, _syntax(name))
    if arguments.has(*_HELP) and words[-1].text in _HELP:
        return UNKNOWN
    if command is None or command.who is Who.OPERATOR or arguments.has(command.operator_flag):
        call.danger(Hazard.OPERATOR)
    elif _changes_something(command, arguments, words):
        call.record(OwnCommand(part=call.part, name=name))
    if name == "web fetch":
        for url in arguments.operands:
            request(call, url)
    return UNKNOWN


def follow_own_tool(action: Action, call: Call) -> None:
    """Keep an MCP tool of Gatepost's for an operator wherever its command is."""
    command = command_of_tool(action.name) if action.server == SERVER else None
    if command is None:
        return
    given = msgspec.json.decode(action.arguments or "{}", type=dict[str, object])
    flag = command.operator_flag.lstrip("-")
    if command.who is Who.OPERATOR:
        call.danger(Hazard.OPERATOR)
    elif flag and given.get(flag):
        call.danger(Hazard.OPERATOR, f"`{action.name}` with `{flag}`")


def _split_command(words: list[Value]) -> tuple[str, list[Value]]:
    """Return the command that the words name, and the words after it.

    As in click, a group's own options stand between the group and its subcommand.
    """
    name = ""
    while not name or has_subcommands(name):
        rest = Arguments(words, _syntax(name), stop=0).rest
        if not rest:
            break
        name = f"{name} {rest[0].text or HOLE}".lstrip()
        words = rest[1:]
    return name, words


def _syntax(name: str) -> Syntax:
    command = commands().get(name)
    return Syntax(valued=frozenset(command.valued if command else ()))


def _changes_something(command: Declaration, arguments: Arguments, words: list[Value]) -> bool:
    if command.changes is Changes.NOTHING:
        return False
    # A word whose value is unknown may be the very parameter.
    if not command.only_with or any(HOLE in word.text for word in words):
        return True
    if command.only_with.startswith("-"):
        return arguments.has(command.only_with)
    return bool(arguments.operands)


def removes_gatepost(words: list[Value]) -> bool:
    """Tell whether a package manager's words uninstall Gatepost."""
    texts = [word.text for word in words[:8]]
    return "uninstall" in texts[:2] and "gatepost" in texts
