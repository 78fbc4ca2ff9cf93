"""Assignments that do more than set a variable."""

import os
import re
from collections.abc import Iterable

from msgspec.structs import replace

from gatepost.core.calls.effect import Hazard
from gatepost.shell.call import Call
from gatepost.shell.knowledge.names import Names
from gatepost.shell.limits import Unreadable
from gatepost.shell.value import Value

DECLARING = frozenset({"export", "declare", "typeset", "local", "readonly"})

_COMMANDS = Names("variables.commands")
_HIDDEN = Names("variables.hidden")
_SKIP_HOOKS = Names("variables.skip_hooks")
_SKIP_HOOKS_OF_GIT = Names("variables.skip_hooks_of_git")
_SUBSCRIPT = re.compile(r"\w\[[^\]]{0,200}(?:\$\(|`)")


def check_subscripts(values: Iterable[Value]) -> None:
    """Raise `Unreadable` if a value may hold an array subscript with a command in it.

    Where bash does arithmetic on `a[$(command)]`, it runs the command however it was quoted.
    """
    if any(
        ("$(" in value.text or "`" in value.text) and _SUBSCRIPT.search(value.text)
        for value in values
    ):
        raise Unreadable("an array subscript with a command in it")


def note_assignment(call: Call, name: str, value: Value) -> None:
    """Set a variable, and record what that makes other programs do."""
    check_subscripts([value])
    call.assign(name, value)
    if _skips_hooks(call, f"{name}={value.text[:2]}"):
        call.danger(Hazard.HOOKS, f"setting {name}")
    elif name.startswith("GATEPOST_") and name != "GATEPOST_DEBUG":
        call.danger(Hazard.SETTINGS, f"setting {name}")
    elif name in _COMMANDS:
        call.script(
            value if name != "GIT_SSH_COMMAND" else replace(value, text=f"{value.text} host true")
        )
    elif name in _HIDDEN or (name == "PATH" and _leads_to_new_program(call, value)):
        call.unknown(f"what {name} makes programs run")


def _skips_hooks(call: Call, setting: str) -> bool:
    if not call.argv:
        return False  # it is not exported
    reaches_git = call.argv[0].text in ("git", *DECLARING)
    return _SKIP_HOOKS.starts(setting) or (reaches_git and _SKIP_HOOKS_OF_GIT.starts(setting))


def _leads_to_new_program(call: Call, path: Value) -> bool:
    folders = [call.path(Value(folder)) for folder in path.text.split(":")[:32] if folder]
    return (
        any(os.path.dirname(written) in folders for written in call.disk.written)
        or "/tmp" in folders
    )
