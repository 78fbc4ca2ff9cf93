"""The gates of one checkout or plain directory, as its policy sets them up."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from gatepost.actions.decision import Stage
from gatepost.config import Policy
from gatepost.config.layers import Layer
from gatepost.core.calls.gate import Briefing, Gate, Judge, RoleLimits, SlashCommand
from gatepost.ledger import Database

Gates = Sequence[tuple[Stage, Gate]]  # in the order in which they get an event
# makes the gate that limits helpers, which keeps them in the user's ledger
Staffing = Callable[[Database, RoleLimits | None], Gate | None]


class GateSet(Struct, frozen=True):
    """The policy of one directory, with the gates and the judge that it sets up."""

    policy: Policy
    gates: Gates = ()
    judge: Judge | None = None
    briefings: Sequence[Briefing] = ()
    command: SlashCommand | None = None
    staffing: Staffing | None = None
    policy_layers: Callable[[], Sequence[Layer]] = tuple


GateSets = Callable[[str], GateSet]  # by the directory whose policy applies
