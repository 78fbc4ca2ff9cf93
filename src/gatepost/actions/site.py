"""A checkout or a plain directory, with the policy that is in force there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gatepost.actions.decision import Stage
from gatepost.actions.mode_model import ModeModels
from gatepost.config import Policy
from gatepost.core.gate import Briefing, Charter, Command, Gate, Judge
from gatepost.ledger import Database

Staffing = Callable[[Database, Charter | None], Gate | None]  # it keeps its books in the user's ledger


@dataclass(frozen=True)
class Site:
    policy: Policy
    gates: Sequence[tuple[Stage, Gate]] = ()  # in the order in which they hear an event
    judge: Judge | None = None
    briefings: Sequence[Briefing] = ()
    mode_models: ModeModels | None = None
    command: Command | None = None
    staffing: Staffing | None = None


Sites = Callable[[str], Site]  # by the root of a workspace
