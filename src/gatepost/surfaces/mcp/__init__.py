"""Tools: for an agent the operations that have a tool name, and for an operator all that are on offer.

Only the transports beside this import the MCP library.
"""

import inspect
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from gatepost import operations
from gatepost.app import App
from gatepost.core.error import Exit, GatepostError, Problem
from gatepost.core.terminal import Terminal
from gatepost.core.text import nearest, printable, to_json
from gatepost.ledger.user.database import UserLedger
from gatepost.ledger.user.tickets import PARAMETER
from gatepost.operations import Operation
from gatepost.operators.caller import Caller, agent, identify
from gatepost.surfaces import calls
from gatepost.system.diagnosis import diagnose
from gatepost.system.places import Places

# for a client that was set up as an operator's, who is calling now
Operator = Callable[[], Caller] | None
_TICKET = (
    PARAMETER,
    Annotated[str, msgspec.Meta(description="Leave this out. The host fills it in.")],
    "",
)


class ToolListing(Struct, frozen=True, rename="camel"):
    name: str
    description: str
    input_schema: dict[str, Any]


class ToolResult(Struct, frozen=True, rename="camel"):
    text: str
    is_error: bool


@cache
def _tools(operator: bool) -> dict[str, Operation]:
    if operator:
        return {calls.identifier(it): it for it in calls.offered().values()}
    return {it.tool: it for it in operations.everything() if it.tool}


def _plain(node: Any, definitions: Mapping[str, Any]) -> Any:
    """Without references or null alternatives, which some providers refuse in a tool's schema."""
    if isinstance(node, list):
        return [_plain(it, definitions) for it in node]
    if not isinstance(node, dict):
        return node
    node = {key: it for key, it in node.items() if it is not None}
    if "$ref" in node:
        named = definitions[node.pop("$ref").rpartition("/")[2]]
        return _plain({key: it for key, it in named.items() if key != "title"} | node, definitions)
    if len(others := [it for it in node.get("anyOf", ()) if it != {"type": "null"}]) == 1:
        del node["anyOf"]
        return _plain(others[0] | node, definitions)
    if isinstance(node.get("enum"), list):
        node.setdefault("type", "string")
    return {key: _plain(it, definitions) for key, it in node.items()}


@cache
def listing(*, operator: bool = False) -> list[ToolListing]:
    tools = _tools(operator)
    more = () if operator else (_TICKET,)
    schemas = {name: msgspec.json.schema(calls.input_of(it, *more)) for name, it in tools.items()}
    return [
        ToolListing(
            name,
            inspect.cleandoc(it.help),
            _plain({"$ref": schemas[name]["$ref"]}, schemas[name]["$defs"]),
        )
        for name, it in tools.items()
    ]


@dataclass
class ToolCall:
    name: str
    arguments: Mapping[str, object]
    cwd: Path
    env: Mapping[str, str]
    host_call: str = ""  # the host's id for it
    caller: Caller | None = None  # where the way that the call came proves whose it is
    operator: Operator = None

    def run(self, dialog: Terminal | None = None) -> ToolResult:
        """Errors are results too, since it is the model that has to act on them."""
        try:
            caller, cwd = self._origin
            operation, given = _parsed(self.name, self.arguments, operator=caller.operator)
            result = operation.call(
                App(cwd, self.env, caller=caller, terminal=dialog if self.name == "ask" else None),
                given,
            )
            return ToolResult(
                to_json(result).decode(), getattr(result, "exit", Exit.DONE) is Exit.FAILED
            )
        except Exception as error:
            return failure(diagnose(error)[0])

    @cached_property
    def _origin(self) -> tuple[Caller, Path]:
        """A call that passed the action gate is an agent's, whatever its client was set up as."""
        if self.caller:
            return self.caller, self.cwd
        places = Places.of(self.env)
        with UserLedger(places) as ledger:
            bearer = ledger.tickets.redeem(self.name, self.arguments, self.host_call)
            session = ledger.sessions.get(bearer.session) if bearer else None
        if bearer:
            caller = agent(bearer.host, bearer.session, bearer.helper)
            return replace(caller, attended=bool(session and _started_by(session.process))), Path(
                bearer.cwd
            )
        if self.arguments.get(PARAMETER):
            message = "That ticket is not for this call, or has been used. Call again without one."
            raise GatepostError("bad-ticket", message, "gatepost doctor")
        if self.operator:
            return self.operator(), self.cwd
        return Caller(False, "an agent's tool", identify(places, self.env).session), self.cwd


def failure(problem: Problem) -> ToolResult:
    shown = Problem(problem.code, printable(problem.message), printable(problem.next))
    return ToolResult(msgspec.json.encode({"error": shown}).decode(), is_error=True)


def _parsed(
    name: str, arguments: Mapping[str, object], *, operator: bool
) -> tuple[Operation, dict[str, object]]:
    if not (operation := _tools(operator).get(name)):
        message = f"There is no tool `{name}`. {nearest(name, _tools(operator))}"
        raise GatepostError("usage", message, "gatepost mcp --list", Exit.USAGE)
    # Models often pass null for a parameter that they mean to leave out.
    given = {key: it for key, it in arguments.items() if it is not None and key != PARAMETER}
    return operation, calls.arguments_for(operation, given, strict=False)


def _started_by(host: str) -> bool:
    """An agent can start a server of its own, and would then be the one who answers its dialogs."""
    from gatepost.system.lineage import lineage

    return any(it.key == host for it in lineage(os.getppid())[:1])
