"""Turns operations into click commands."""

import os
import sys
from collections.abc import Callable, Mapping
from contextlib import closing
from enum import Enum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin

import click
import msgspec

from gatepost.app import App
from gatepost.core.error import Exit
from gatepost.core.text import printable, to_json
from gatepost.operations import Operation, Parameter
from gatepost.surfaces.cli.completers import COMPLETERS
from gatepost.surfaces.cli.page import Page
from gatepost.surfaces.cli.terminal import Screen
from gatepost.surfaces.cli.views import load_view, show

if TYPE_CHECKING:
    from gatepost.surfaces.remote.calls import RemoteMachine


class Invocation:
    """The options that every command takes."""

    directory = Path()
    json = False
    remote: "RemoteMachine | None" = None  # set when the command is to run on a paired machine

    def app(self, screen: Screen | None = None) -> App:
        cwd = self.directory.resolve()
        env = dict(os.environ)
        if screen is None or self.json:
            return App(cwd, env)
        attended = sys.stdin.isatty() and sys.stderr.isatty()
        return App(cwd, env, terminal=screen if attended else None, progress=screen.progress)

    def call(self, operation: Operation, arguments: Mapping[str, object]) -> msgspec.Struct:
        if self.remote:
            return self.remote.call(operation, arguments)
        with closing(Screen()) as screen:
            return operation.call(self.app(screen), arguments)

    def page(self) -> Page:
        return self.remote.page(sys.stdout) if self.remote else Page(sys.stdout)


def json_option() -> click.Option:
    def remember(context: click.Context, _: click.Parameter, given: bool) -> None:
        context.obj.json |= given

    return click.Option(
        ["--json"],
        is_flag=True,
        expose_value=False,
        is_eager=True,
        callback=remember,
        help="Print the result as JSON.",
    )


def print_json(value: object) -> None:
    sys.stdout.buffer.write(to_json(value) + b"\n")


def command_for(word: str, operations: list[Operation]) -> click.Command:
    """A word with several operations is a group. An operation named by the word alone is what it does bare."""
    bare = next((it for it in operations if it.name == word), None)
    if bare and len(operations) == 1:
        return _command(bare, click.Command)
    if bare:
        group = _command(bare, partial(click.Group, invoke_without_command=True))
    else:
        group = click.Group(
            word,
            help=sys.modules[operations[0].function.__module__].__doc__,
            params=[json_option()],
        )
    assert isinstance(group, click.Group)
    for operation in operations:
        if operation is not bare:
            group.add_command(_command(operation, click.Command))
    return group


def _command(operation: Operation, make: Callable[..., click.Command]) -> click.Command:
    parameters = operation.parameters
    described = [
        f"  {it.name.upper()}  {it.help}" for it in parameters if it.positional and it.help
    ]
    return make(
        operation.name.split()[-1],
        params=[*map(_parameter, parameters), json_option()],
        help=operation.help,
        epilog="\n".join(["\b", "Arguments:", *described]) if described else None,
        callback=partial(_run, operation),
    )


def _parameter(parameter: Parameter) -> click.Parameter:
    kind = parameter.item
    many = parameter.many
    required = parameter.default is msgspec.NODEFAULT
    common: dict[str, Any] = {"required": True} if required else {"default": parameter.default}
    common["shell_complete"] = COMPLETERS.get(parameter.name) if kind is str else None
    if parameter.positional:
        return click.Argument([parameter.name], type=_type(kind), nargs=-1 if many else 1, **common)
    names = [parameter.spelling, parameter.name]
    if kind is bool:
        return click.Option(names, is_flag=True, help=parameter.help, **common)
    return click.Option(names, type=_type(kind), multiple=many, help=parameter.help, **common)


class _Named(click.Choice[Any]):
    def normalize_choice(self, choice: Any, ctx: click.Context | None) -> str:
        return str(choice.value if isinstance(choice, Enum) else choice)


def _type(kind: Any) -> Any:
    if get_origin(kind) is Literal:
        return _Named(get_args(kind))
    return _Named(kind) if issubclass(kind, Enum) else kind


def _run(operation: Operation, /, **arguments: object) -> int:
    context = click.get_current_context()
    if context.invoked_subcommand:
        return Exit.DONE
    arguments = {name: printable(it) if type(it) is str else it for name, it in arguments.items()}
    result = context.obj.call(operation, arguments)
    if context.obj.json:
        print_json(result)
    else:
        load_view(operation.name)
        show(result, context.obj.page())
        while sequel := getattr(result, "sequel", None):  # the arguments that fetch what comes next
            sys.stdout.flush()
            show(result := context.obj.call(operation, sequel), context.obj.page())
    # A result that is not plain success says so itself, and then carries an `error` too.
    return int(getattr(result, "exit", Exit.DONE))
