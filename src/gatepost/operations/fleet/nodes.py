"""`gatepost nodes`: lists and drains a fleet's workers."""

from typing import Annotated

from msgspec import Struct

from gatepost.app import App
from gatepost.app.fleet import dispatch, required_dispatch
from gatepost.core.error import Exit, GatepostError
from gatepost.core.goals.node import Node
from gatepost.core.text import nearest
from gatepost.operations import Changes, Who, operation


class Nodes(Struct, frozen=True):
    """Whether there is a fleet, and its workers."""

    fleet: bool
    nodes: list[Node]


@operation("nodes", Who.ANYONE, Changes.NOTHING)
def nodes(app: App) -> Nodes:
    """Show the fleet's workers: their capacity, their roles, and which one leads the train."""
    fleet = dispatch(app) if app.initialised_clone else None
    if fleet is None:
        return Nodes(fleet=False, nodes=[])
    return Nodes(fleet=True, nodes=fleet.ledger.nodes())


@operation("nodes drain", Who.OPERATOR, Changes.MORE)
def drain(app: App, name: Annotated[str, "The node."]) -> Nodes:
    """Have a worker finish what it has, take nothing new, and leave. One that is offline is forgotten."""
    ledger = required_dispatch(app).ledger
    if known_node(app, name).online:
        ledger.drain(name)
    else:
        ledger.remove_node(name)
    return nodes(app)


def known_node(app: App, name: str) -> Node:
    """Return the node of that name, or refuse with the nearest name."""
    known = {node.name: node for node in required_dispatch(app).ledger.nodes()}
    if name not in known:
        hint = nearest(name, known) if known else "No worker is running."
        message = f"There is no node `{name}`. {hint}"
        raise GatepostError("no-such-node", message, "gatepost nodes", Exit.USAGE)
    return known[name]
