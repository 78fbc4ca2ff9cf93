"""The one list of operations, from which every surface is built.

Each module here is one command word, and is imported only when that word is needed. An operation is a
function of the App. Its other parameters are its typed input, each described by `Annotated[TYPE, "..."]`;
a count or a duration adds its `Range` there. Its docstring is its help, and it returns a struct.
"""

import importlib
import os
from collections.abc import Callable, Mapping
from enum import Enum
from types import NoneType
from typing import Any, TypeVar, get_args, get_origin

from msgspec import NODEFAULT, Struct

from gatepost.app import App
from gatepost.core.error import Exit, GatepostError

F = TypeVar("F", bound=Callable[..., Struct])
_LARGEST = 2**53 - 1  # that JavaScript and both ledgers hold exactly

# The module of each command word, below this package and below the views.
MODULES = {
    "demo": "setup.demo",
    "init": "setup.init",
    "install": "setup.install",
    "uninstall": "setup.uninstall",
    "doctor": "setup.doctor",
    "status": "overview.status",
    "inbox": "overview.inbox",
    "trends": "overview.trends",
    "ask": "actions.ask",
    "asks": "actions.asks",
    "count": "actions.count",
    "explain": "actions.explain",
    "judge": "actions.judge",
    "mode": "actions.mode",
    "off": "actions.off",
    "verdicts": "actions.verdicts",
    "session": "actions.session",
    "sessions": "actions.sessions",
    "work": "work.work",
    "plans": "work.plans",
    "undo": "work.undo",
    "land": "landing.land",
    "goal": "landing.goal",
    "run": "landing.run",
    "check": "landing.check",
    "board": "landing.board",
    "diff": "landing.diff",
    "output": "landing.output",
    "audit": "landing.audit",
    "key": "landing.key",
    "nodes": "fleet.nodes",
    "worker": "fleet.worker",
    "ledger": "fleet.ledger",
    "helper": "helpers.helper",
    "delegate": "helpers.delegate",
    "yield": "helpers.hand_in",
    "peer": "helpers.peer",
    "staffing": "helpers.staffing",
    "context": "context.context",
    "memory": "context.memory",
    "remember": "context.remember",
    "skills": "context.skills",
    "migrate": "context.migrate",
    "web": "context.web",
    "gc": "admin.gc",
    "daemon": "admin.daemon",
    "notify": "admin.notify",
    "remote": "admin.remote",
}


class Who(Enum):
    ANYONE = "anyone"
    OPERATOR = "operator"


class Range(Struct, frozen=True):
    least: int = -_LARGEST
    most: int = _LARGEST


class Parameter(Struct, frozen=True):
    name: str
    type: Any
    help: str
    default: Any  # NODEFAULT when it is required
    positional: bool
    range: Range = Range()  # of a number

    @property
    def many(self) -> bool:
        return get_origin(self.type) is tuple

    @property
    def item(self) -> Any:
        """The type of one value, of a parameter that takes many or may be None too."""
        return get_args(self.type)[0] if self.many or NoneType in get_args(self.type) else self.type

    @property
    def spelling(self) -> str:
        """On the command line."""
        return (
            self.name.upper() if self.positional else "--" + self.name.rstrip("_").replace("_", "-")
        )


class Operation(Struct, frozen=True):
    name: str  # its command words
    who: Who
    tool: str  # its name among an agent's tools, if it is one
    function: Callable[..., Struct]
    local: bool = (
        False  # it takes over the process or names files on this machine, so only the CLI offers it
    )

    @property
    def help(self) -> str:
        return self.function.__doc__ or ""

    @property
    def paragraphs(self) -> list[str]:
        """Of its help, without the examples for the command line."""
        return [" ".join(it.split()) for it in self.help.partition("\b")[0].strip().split("\n\n")]

    @property
    def parameters(self) -> list[Parameter]:
        code = self.function.__code__
        defaults = self.function.__defaults__ or ()
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        positional = names[: code.co_argcount]
        given = dict(zip(reversed(positional), reversed(defaults), strict=False)) | (
            self.function.__kwdefaults__ or {}
        )
        parameters = []
        for name in names[1:]:
            hint = self.function.__annotations__[name]
            kind, help, *bounds = get_args(hint) if hasattr(hint, "__metadata__") else (hint, "")
            parameters.append(
                Parameter(name, kind, help, given.get(name, NODEFAULT), name in positional, *bounds)
            )
        return parameters

    def call(self, app: App, arguments: Mapping[str, object]) -> Struct:
        if self.who is Who.OPERATOR:
            require_operator(app, f"`gatepost {self.name}`")
        for parameter in self.parameters:
            if isinstance(number := arguments.get(parameter.name), int | float):
                self._require_in_range(parameter, number)
        return self.function(app, **arguments)

    def _require_in_range(self, parameter: Parameter, number: float) -> None:
        least = parameter.range.least
        most = parameter.range.most
        if not least <= number <= most:
            bound = f"at most {most:,}" if number > most else f"at least {least:,}"
            message = f"{parameter.spelling} has to be {bound}."
            raise GatepostError("usage", message, f"gatepost {self.name} --help", Exit.USAGE)


_declared: dict[str, Operation] = {}


def operation(name: str, who: Who, *, tool: str = "", local: bool = False) -> Callable[[F], F]:
    def declare(function: F) -> F:
        _declared[name] = Operation(name, who, tool, function, local)
        return function

    return declare


def require_operator(app: App, what: str) -> None:
    if not app.caller.operator:
        message = (
            f"{what} is for an operator, and this call comes from {app.caller.description}. Ask "
            "the person to run it."
        )
        raise GatepostError("not-operator", message, "gatepost status")


def module_names(folder: str) -> list[str]:
    return sorted(
        name[:-3] for name in os.listdir(folder) if name.endswith(".py") and name[0] != "_"
    )


def words() -> list[str]:
    return sorted(MODULES)


def under(word: str) -> list[Operation]:
    importlib.import_module(f"{__name__}.{MODULES[word]}")
    return [it for name, it in _declared.items() if name.split()[0] == word]


def everything() -> list[Operation]:
    return [it for word in words() for it in under(word)]
