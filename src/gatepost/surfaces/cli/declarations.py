"""Writes what the commands declare as the table that the gates read.

See core/calls/own_commands.py.
"""

from collections.abc import Iterator

import click
import msgspec
import tomlkit

from gatepost import operations
from gatepost.core.calls.own_commands import Access, Changes, Declaration, Who
from gatepost.surfaces.cli import root
from gatepost.surfaces.cli.build import ACCESS

_HEADING = "# Written by scripts/reference.py from the commands' declarations. Do not edit.\n\n"
_PRINTS_HELP = Access(Who.ANYONE, Changes.NOTHING)


def own_commands_toml() -> str:
    tools = {operation.name: operation.tool for operation in operations.everything()}
    table = {name: _entry(command, tools.get(name, "")) for name, command in _walk("", root)}
    return _HEADING + tomlkit.dumps(msgspec.to_builtins(table))


def _walk(name: str, command: click.Command) -> Iterator[tuple[str, click.Command]]:
    yield name, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for word in command.list_commands(context):
            subcommand = command.get_command(context, word)
            assert subcommand
            yield from _walk(f"{name} {word}".lstrip(), subcommand)


def _entry(command: click.Command, tool: str) -> Declaration:
    if isinstance(command, click.Group) and not command.invoke_without_command:
        access = _PRINTS_HELP
    else:
        access = ACCESS[command]
    options = [param for param in command.params if isinstance(param, click.Option)]
    return Declaration(
        who=access.who,
        changes=access.changes,
        only_with=_spelling(command, access.only_with),
        operator_flag=_spelling(command, access.operator_flag),
        tool=tool,
        valued=tuple(name for option in options if not option.is_flag for name in option.opts),
    )


def _spelling(command: click.Command, name: str) -> str:
    if not name:
        return ""
    (parameter,) = (param for param in command.params if param.name == name)
    if isinstance(parameter, click.Option):
        return parameter.opts[0]
    return parameter.human_readable_name
