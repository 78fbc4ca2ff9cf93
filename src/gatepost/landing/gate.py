from collections.abc import Callable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from gatepost.checkouts import Checkouts
from gatepost.clone import Clone
from gatepost.config import Policy
from gatepost.config.roles import Binding
from gatepost.core.agent import Agents
from gatepost.core.error import GatepostError
from gatepost.core.goal import Goal
from gatepost.landing.target import Target
from gatepost.ledger.goals import Goals


class Gate(Struct, frozen=True, kw_only=True):
    """What the landing gate works with, under one policy."""

    clone: Clone
    goals: Goals
    policy: Policy
    target: Target
    checkouts: Checkouts
    agents: Agents
    node: str
    attended: bool  # there is a terminal at which a person could be asked
    under: "Callable[[Policy], Gate]"  # the same gate under another policy
    context_at: Callable[[str], dict[str, str]]  # the project's documents at a commit
    work_behind: Callable[[str, str], Mapping[str, object]]  # what live sessions recorded for a range of commits

    def at(self, commit: str) -> "Gate":
        """Under the policy that a commit on the target has."""
        policy = self.clone.policy_at(commit)
        return self if policy == self.policy else self.under(policy)

    def with_role(self, role: str, binding: Binding) -> "Gate":
        return self.under(replace(self.policy, roles={**self.policy.roles, role: binding}))

    def require_budget(self, goal: Goal) -> None:
        land = self.policy.land
        if not (land.max_tokens or land.max_seconds):
            return
        spent = self.goals.spent(goal.number)
        for name, used, most in (
            ("tokens", spent.tokens, land.max_tokens),
            ("seconds", spent.seconds, land.max_seconds),
        ):
            if most and used >= most:
                message = (
                    f"{goal.id} has used {used:,.0f} {name} of its {most:,.0f}. Raise `[land] max_{name}` to go on."
                )
                raise GatepostError("over-budget", message, retry_command(goal))


def retry_command(goal: Goal) -> str:
    return f"gatepost goal retry {goal.id}"
