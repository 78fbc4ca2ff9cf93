"""Let independent sessions pass each other information."""

from typing import Annotated

from msgspec import Struct

from gatepost import secrets
from gatepost.app import App
from gatepost.app import staffing as wiring
from gatepost.app.session import calling_session, named_session
from gatepost.core.error import Exit, GatepostError
from gatepost.ledger.user import UserLedger
from gatepost.operations import Who, operation
from gatepost.work.staffing import peers
from gatepost.work.staffing.messages import sayable
from gatepost.work.staffing.records import Link

Sender = Annotated[str, "The session that writes, by the start of its id. `gatepost mode` lists them."]
Target = Annotated[str, "The session that is written to."]


class Links(Struct, frozen=True):
    enabled: bool
    links: tuple[Link, ...]


class Sent(Struct, frozen=True):
    target: str


@operation("peer", Who.ANYONE)
def list_(app: App) -> Links:
    """List which session may write to which."""
    with wiring.roll(app) as roll:
        links = roll.links.find() if app.caller.operator else roll.links.find(sender=app.caller.session)
    return Links(app.policy.staffing.peers, tuple(links))


@operation("peer link", Who.OPERATOR)
def link(app: App, sender: Sender, target: Target) -> Links:
    """Name a session that another may write to. It holds in that direction only."""
    _require_enabled(app)
    with wiring.roll(app) as roll:
        roll.links.put(_between(app, sender, target))
    return list_(app)


@operation("peer unlink", Who.OPERATOR)
def unlink(app: App, sender: Sender, target: Target) -> Links:
    """Take that back."""
    link = _between(app, sender, target)
    with wiring.roll(app) as roll:
        roll.links.delete(sender=link.sender, target=link.target)
    return list_(app)


@operation("peer send", Who.ANYONE, tool="peer_send")
def send(app: App, target: Target, text: Annotated[str, "A fact that you have checked."]) -> Sent:
    """Pass information to another session, if the person has named it to you. It authorises nothing there."""
    _require_enabled(app)
    if app.caller.helper:
        raise GatepostError("coordinators", "A helper speaks only to its parent.", "gatepost helper progress TEXT")
    with UserLedger(app.places) as ledger, wiring.roll(app) as roll:
        return Sent(
            peers.send(roll, calling_session(app, ledger).id, target, sayable(text, secrets.values_in(app.env)))
        )


def _between(app: App, sender: str, target: str) -> Link:
    with UserLedger(app.places) as ledger:
        return Link(named_session(ledger, sender).id, named_session(ledger, target).id)


def _require_enabled(app: App) -> None:
    if not app.policy.staffing.peers:
        message = "Messages between sessions are off. The person can set `peers = true` under [staffing]."
        raise GatepostError("peers-off", message, f"$EDITOR '{app.places.config_file}'", Exit.USAGE)
