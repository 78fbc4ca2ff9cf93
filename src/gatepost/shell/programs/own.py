"""Gatepost's own commands."""

import re
from functools import cache
from pathlib import Path

from gatepost.core.calls.effect import Hazard, OwnCommand
from gatepost.shell.arguments import Arguments
from gatepost.shell.call import Call
from gatepost.shell.programs.network import request
from gatepost.shell.value import HOLE, UNKNOWN, Value

_OPERATIONS = Path(__file__).parents[2] / "operations"
_SURFACES = Path(__file__).parents[2] / "surfaces/cli/commands"  # commands that are no operation
_DECLARATION = re.compile(r'(?m)^@operation\(\s*"([^"]+)",\s*Who\.(\w+)')


@cache
def _declared() -> dict[str, bool]:
    """Whether each operation is for anyone. They are read and not imported, which keeps the daemon small."""
    lines = (
        it
        for path in _OPERATIONS.rglob("*.py")
        for it in _DECLARATION.finditer(path.read_text("utf-8"))
    )
    surfaces = {
        path.stem: path.stem in ("mcp", "completion") for path in _SURFACES.glob("[!_]*.py")
    }
    return surfaces | {it[1]: it[2] == "ANYONE" for it in lines}


def _open_command(words: list[str]) -> str:
    """The command that these words call, if agents may run it. Whatever is not declared is for an operator."""
    first, *rest = words
    group = {
        name.partition(" ")[2]: anyone
        for name, anyone in _declared().items()
        if name.split()[0] == first
    }
    if rest and rest[0] and rest[0] in group:
        return f"{first} {rest[0]}" if group[rest[0]] else ""
    # The value of an option may stand before the subcommand.
    hidden = any(
        it == name or HOLE in it for it in rest for name, anyone in group.items() if not anyone
    )
    return first if group.get("", bool(group) and not rest) and not hidden else ""


def gatepost(call: Call, arguments: Arguments) -> Value:
    if not arguments.operands or (
        call.args[-1].text in ("--help", "-h") and arguments.dashes is None
    ):
        return UNKNOWN
    name = _open_command(arguments.texts)
    if not name:
        call.danger(Hazard.OPERATOR)
    elif not call.program.matches("looks", arguments):
        call.record(OwnCommand(part=call.part, name=name))
    for url in arguments.operands[2:] if name == "web fetch" else ():
        request(call, url)
    return UNKNOWN


def removes_gatepost(words: list[Value]) -> bool:
    texts = [it.text for it in words[:8]]
    return "uninstall" in texts[:2] and "gatepost" in texts
