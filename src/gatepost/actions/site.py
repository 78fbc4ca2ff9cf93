"""A checkout or a plain directory, with the policy that is in force there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gatepost.actions.decision import Stage
from gatepost.actions.mode_model import ModeModels
from gatepost.config import Policy
from gatepost.core.gate import Briefing, Command, Gate, Judge


@dataclass(frozen=True)
class Site:
    policy: Policy
    gates: Sequence[tuple[Stage, Gate]] = ()  # in the order in which they hear an event
    judge: Judge | None = None
    briefings: Sequence[Briefing] = ()
    mode_models: ModeModels | None = None
    command: Command | None = None


Sites = Callable[[str], Site]  # by the root of a workspace
