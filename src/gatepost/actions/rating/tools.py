"""Helpers for the calls of MCP tools, Gatepost's own among them, and what plan mode may spawn."""

from functools import cache

from msgspec import Struct, json
from msgspec.structs import replace

from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.gate import SERVER
from gatepost.core.data import load_data
from gatepost.core.digest import digest
from gatepost.ledger.user.tickets import PARAMETER


class ToolKnowledge(Struct, frozen=True):
    """The content of tools.toml."""

    planning_helpers: tuple[str, ...]


class Family(Struct, frozen=True):
    """The calls of one MCP tool, which one yes covers as far as their arguments are harmless."""

    key: str
    description: str


@cache
def knowledge() -> ToolKnowledge:
    return load_data("actions/rating/tools.toml", ToolKnowledge)


def is_ours(action: Action) -> bool:
    return action.tool is Tool.MCP and action.server == SERVER


def arguments_of(action: Action) -> dict[str, object]:
    return json.decode(action.arguments or "{}", type=dict[str, object])


def with_arguments(action: Action, arguments: dict[str, object]) -> Action:
    return replace(action, arguments=json.encode(arguments, order="sorted").decode())


def without_ticket(action: Action) -> Action:
    """Return the action without the ticket that the gate adds to a call of Gatepost's own tools."""
    if not is_ours(action):
        return action
    arguments = arguments_of(action)
    arguments.pop(PARAMETER, None)
    return with_arguments(action, arguments)


def call_key(action: Action) -> str:
    """Return a key that is the same before and after a call, which may have changed directory."""
    return "call:" + digest(replace(without_ticket(action), cwd=""))


def family(action: Action) -> Family | None:
    """Return the family of a call to another server's tool."""
    if action.tool is not Tool.MCP or is_ours(action):
        return None
    description = f"the tool {action.name} of {action.server}, with harmless arguments"
    return Family(f"mcp:{action.server}/{action.name}", description)
