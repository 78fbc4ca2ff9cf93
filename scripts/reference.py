"""Writes docs/cli.md and docs/config.md from the code.

Run it with .venv/bin/python; `--check` only compares.
"""

import inspect
import sys
from pathlib import Path

import click
import msgspec
from msgspec import inspect as types

from gatepost import operations
from gatepost.config import Policy
from gatepost.core.calls import own_commands
from gatepost.core.data import PACKAGE
from gatepost.surfaces.cli import root
from gatepost.surfaces.cli.build import ACCESS, Invocation
from gatepost.surfaces.cli.declarations import own_commands_toml

DOCS = Path(__file__).resolve().parent.parent / "docs"
CLI = """# Commands

<!-- Written by scripts/reference.py. -->

`gatepost -C DIR ...` runs as if started in `DIR`. Every command takes `--json`, and an error is then
`{"error": {"code", "message", "next"}}`. Commands marked *operator* refuse an agent or a check.

| Exit code | Meaning |
|---|---|
| 0 | Done. |
| 1 | A gate said no, or the operation failed. |
| 2 | A wrong call or config. |
| 3 | Waiting for a person. |
| 70 | A bug in Gatepost. |
| 130 | Interrupted. |
"""
CONFIG = """# Settings

<!-- Written by scripts/reference.py. -->

The same tables serve `~/.config/gatepost/config.toml`, a project's `gatepost.toml` and a clone's
`.git/gatepost/config.toml`. [The architecture](architecture.md#policy) says which wins.
A file is UTF-8, and at most 1 MB. A number above 9,000,000,000, such as `inf`, counts as that much.
"""


def cell(text):
    return text.replace("|", "\\|")


def commands(command, context):
    """Each command that does something, with its context."""
    if context.parent and (not isinstance(command, click.Group) or command.invoke_without_command):
        yield command, context
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        child = command.get_command(context, name)
        if not child.hidden:
            yield from commands(child, click.Context(child, context, name))


def cli():
    known = {f"gatepost {operation.name}": operation for operation in operations.everything()}
    yield CLI
    for command, context in commands(
        root, click.Context(root, info_name="gatepost", obj=Invocation())
    ):
        operation = known.get(context.command_path)
        arguments = [
            parameter.make_metavar(context)
            for parameter in command.params
            if isinstance(parameter, click.Argument)
        ]
        yield f"## `{' '.join([context.command_path, *arguments])}`\n"
        text, _, examples = inspect.cleandoc(command.help or "").partition("\b\n")
        yield (
            ("*Operator.* " if ACCESS[command].who is own_commands.Who.OPERATOR else "")
            + text.strip()
            + "\n"
        )
        rows = [
            (parameter.name.upper(), parameter.help)
            for parameter in (operation.parameters if operation else ())
            if parameter.positional and parameter.help
        ]
        rows += [
            record
            for option in command.params
            if option.name != "json"
            and isinstance(option, click.Option)
            and (record := option.get_help_record(context))
        ]
        if rows:
            yield "".join(f"- `{name}`: {' '.join(about.split())}\n" for name, about in rows)
        if examples:
            yield (
                "```sh\n"
                + "\n".join(line.strip() for line in examples.splitlines()[1:])
                + "\n```\n"
            )


def tables(name, node):
    """Yield the name and the struct of each table of the config file."""
    match node:
        case types.DictType(value_type=types.StructType()):
            yield from tables(f"{name}.NAME", node.value_type)
        case types.StructType():
            yield name, node
            for field in node.fields:
                yield from tables(f"{name}.{field.encode_name}".lstrip("."), field.type)


def default(field):
    """Return what the column of defaults says of a setting."""
    if field.required:
        return "required"
    value = field.default
    if field.default_factory is not msgspec.NODEFAULT:
        value = field.default_factory()
    if value in (None, "", (), {}):
        return ""
    return f"`{msgspec.json.encode(value).decode()}`"


def choices(node):
    """Return the values that a type allows, if it lists them."""
    match node:
        case types.UnionType():
            return [choice for member in node.types for choice in choices(member)]
        case types.CollectionType():
            return choices(node.item_type)
        case types.EnumType():
            return [member.value for member in node.cls]
        case types.LiteralType():
            return list(node.values)
    return []


def meaning(field):
    """Return a setting's description, and the values that it takes."""
    if not isinstance(field.type, types.Metadata):
        sys.exit(f"The setting `{field.name}` has no description. Give its type one with `about`.")
    description = field.type.extra_json_schema["description"]
    among = ", ".join(f"`{choice}`" for choice in choices(field.type.type))
    return f"{description}; from {among}" if among else description


def config():
    yield CONFIG
    _policy, *sections = tables("", types.type_info(Policy))
    for name, node in sections:
        yield f"## `[{name}]`\n\n| Setting | Default | Meaning |\n|---|---|---|"
        for field in node.fields:
            if not isinstance(field.type, types.StructType):
                yield f"| `{field.encode_name}` | {cell(default(field))} | {cell(meaning(field))} |"
        yield ""


WRITTEN = {
    DOCS / "cli.md": cli(),
    DOCS / "config.md": config(),
    PACKAGE / own_commands.FILE: [own_commands_toml()],
}
for path, lines in WRITTEN.items():
    page = "\n".join(lines).rstrip() + "\n"
    if "--check" not in sys.argv:
        path.write_text(page, "utf-8")
    elif path.read_text("utf-8") != page:
        sys.exit(f"{path.name} is out of date. Run: .venv/bin/python scripts/reference.py")
