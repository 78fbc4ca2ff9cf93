"""How the results of `gatepost nodes` read."""

from gatepost.core.goals.node import Node
from gatepost.operations.fleet.nodes import Nodes
from gatepost.surfaces.cli.page import Page, Style, Styled
from gatepost.surfaces.cli.views import show


@show.register
def show_nodes(fleet: Nodes, page: Page) -> None:
    if not fleet.fleet:
        page.line("This repository is not part of a fleet: `[fleet] database` is not set.")
    elif not fleet.nodes:
        page.line("No worker is running.")
        page.next("gatepost worker")
    page.table(
        (
            Style.BOLD(node.name),
            _state(node),
            f"{node.running} of {node.capacity} busy",
            ", ".join(node.roles),
            "leads the train" if node.leads else "",
        )
        for node in fleet.nodes
    )


def _state(node: Node) -> Styled:
    if not node.online:
        return Style.BAD("offline")
    return Style.WAIT("draining") if node.draining else Style.GOOD("online")
