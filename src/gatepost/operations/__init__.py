"""The one list of operations, from which every surface is built.

Each module here is one command word, and is imported only when that word is needed. An operation is a
function of the App. Its other parameters are its typed input, each described by `Annotated[TYPE, "..."]`;
its docstring is its help; and it returns a struct.
"""

import importlib
import os
from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any, TypeVar, get_args

from msgspec import NODEFAULT, Struct

from gatepost.app import App
from gatepost.core.error import GatepostError

F = TypeVar("F", bound=Callable[..., Struct])


class Who(Enum):
    ANYONE = "anyone"
    OPERATOR = "operator"


class Parameter(Struct, frozen=True):
    name: str
    type: Any
    help: str
    default: Any  # NODEFAULT when it is required
    positional: bool


class Operation(Struct, frozen=True):
    name: str  # its command words
    who: Who
    tool: str  # its name among an agent's tools, if it is one
    function: Callable[..., Struct]
    local: bool = False  # it takes over the process or names files on this machine, so only the CLI offers it

    @property
    def help(self) -> str:
        return self.function.__doc__ or ""

    @property
    def parameters(self) -> list[Parameter]:
        code, defaults = self.function.__code__, self.function.__defaults__ or ()
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        positional = names[: code.co_argcount]
        given = dict(zip(reversed(positional), reversed(defaults), strict=False)) | (self.function.__kwdefaults__ or {})
        parameters = []
        for name in names[1:]:
            hint = self.function.__annotations__[name]
            kind, help = get_args(hint) if hasattr(hint, "__metadata__") else (hint, "")
            parameters.append(Parameter(name, kind, help, given.get(name, NODEFAULT), name in positional))
        return parameters

    def call(self, app: App, arguments: Mapping[str, object]) -> Struct:
        if self.who is Who.OPERATOR:
            require_operator(app, f"`gatepost {self.name}`")
        return self.function(app, **arguments)


_declared: dict[str, Operation] = {}


def operation(name: str, who: Who, *, tool: str = "", local: bool = False) -> Callable[[F], F]:
    def declare(function: F) -> F:
        _declared[name] = Operation(name, who, tool, function, local)
        return function

    return declare


def require_operator(app: App, what: str) -> None:
    if not app.caller.operator:
        message = (
            f"{what} is for an operator, and this call comes from {app.caller.description}. Ask the person to run it."
        )
        raise GatepostError("not-operator", message, "gatepost status")


def module_names(folder: str) -> list[str]:
    return sorted(name[:-3] for name in os.listdir(folder) if name.endswith(".py") and name[0] != "_")


def words() -> list[str]:
    return module_names(os.path.dirname(__file__))


def under(word: str) -> list[Operation]:
    importlib.import_module(f"{__name__}.{word}")
    return [it for name, it in _declared.items() if name.split()[0] == word]


def everything() -> list[Operation]:
    return [it for word in words() for it in under(word)]
