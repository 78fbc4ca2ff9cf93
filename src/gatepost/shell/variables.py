"""Variables that a call reads without having set them."""

import re

from gatepost.shell.knowledge.names import Names
from gatepost.shell.value import HOLE, NOTHING, UNKNOWN, Selection, ShellState, Value

LOADED_SECRETS = (
    "secrets loaded"  # set once a file of secrets has been sourced; no variable can have this name
)
TRAPS = "traps set"  # nor this one, which holds the text of each trap
ENVIRONMENT = "the whole environment"  # as what a value gives away
PROGRAMS = (Selection("/usr/bin"),)  # stands for wherever programs are installed
LIBRARIES = (Selection("/usr/lib"),)  # stands for wherever packages are installed

_SECRET = Names("variables.secret", re.IGNORECASE)
_HARMLESS = Names("variables.harmless")
_INSTALLED = Names("variables.installed")


def is_secret(name: str) -> bool:
    return bool(_SECRET.found_in(name))


def look_up(name: str, state: ShellState) -> list[Value]:
    if name.isdigit() and name != "0":
        arguments = state.variables.get("@", (UNKNOWN,))
        before = arguments[: int(name)]
        if any(it.text == HOLE and not it.among for it in before[:-1]) or arguments == (UNKNOWN,):
            return [UNKNOWN]
        return [before[-1] if len(before) == int(name) else NOTHING]
    if (values := state.variables.get("@" if name == "*" else name)) is not None:
        return list(values)
    if name == "PWD":
        return [Value(state.cwd or HOLE)]
    if name in _INSTALLED:
        return [Value(HOLE, among=LIBRARIES)]
    loaded = LOADED_SECRETS in state.variables and name not in _HARMLESS
    return [Value(HOLE, secret=f"${name}" if loaded or is_secret(name) else "")]
