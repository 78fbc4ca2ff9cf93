"""What is known of MCP tools and helpers, which is little more than their names."""

import re
from functools import cache

from msgspec import Struct, json
from msgspec.structs import replace

from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.gate import SERVER
from gatepost.core.data import load_data
from gatepost.core.digest import digest
from gatepost.ledger.user.tickets import PARAMETER
from gatepost.system import secrets

_DESTRUCTIVE_SQL = re.compile(
    r"\b(?:drop (?:table|database|schema)|truncate|delete from)\b", re.IGNORECASE
)


class _Verbs(Struct, frozen=True):
    """The words in an MCP tool's name that tell what it does."""

    reading: frozenset[str]
    changing: frozenset[str]
    grave: frozenset[str]


class ToolKnowledge(Struct, frozen=True):
    """The content of tools.toml."""

    planning_helpers: tuple[str, ...]
    verbs: _Verbs


class Family(Struct, frozen=True):
    """The MCP tools that one yes covers."""

    key: str
    description: str
    reads: bool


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
    """Return the tools that one yes to this call would cover, or None if it is asked about each
    time.
    """
    if action.tool is not Tool.MCP or is_ours(action):
        return None
    verbs = knowledge().verbs
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", action.name)]
    if not verbs.grave.isdisjoint(words) or any(secrets.find(action.arguments)):
        return None
    if not verbs.reading.isdisjoint(words) and verbs.changing.isdisjoint(words):
        return Family(
            f"mcp-reads:{action.server}", f"the read-only tools of {action.server}", reads=True
        )
    if _DESTRUCTIVE_SQL.search(" ".join(action.arguments.replace("\\n", " ").split())):
        return None
    return Family(
        f"mcp:{action.server}/{action.name}",
        f"the tool {action.name} of {action.server}",
        reads=False,
    )
