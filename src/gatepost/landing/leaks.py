import shlex

from gatepost.core.error import GatepostError
from gatepost.core.goal import Goal
from gatepost.core.text import listed, short
from gatepost.landing.gate import Gate
from gatepost.landing.scrutiny import Scrutiny


def refuse_secrets(gate: Gate, goal: Goal, scrutiny: Scrutiny) -> None:
    if not scrutiny.secrets:
        return
    found = (f"{it.kind} in {it.path or 'the message'} of {short(it.commit)}" for it in scrutiny.secrets)
    message = f"The candidate holds a secret: {listed(found)}. It must leave every commit, not only the last."
    message += " If it is only a fixture, list its path in `[guards] exempt.secrets` on the target."
    branch = shlex.quote(goal.branch)
    rewrite = f"git rebase --interactive {shlex.quote(gate.target.label)} {branch} && gatepost land {branch}"
    raise GatepostError("secret", message, rewrite if goal.branch else f"gatepost goal move {goal.id} implement")
