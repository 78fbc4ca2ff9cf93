"""`gatepost plans`: the person reads and accepts the plans that sessions wait with."""

from contextlib import suppress
from typing import Annotated

from msgspec import Struct

from gatepost.actions.asking.broker import Broker
from gatepost.app import App
from gatepost.core.error import GatepostError
from gatepost.inbox.gathering import WaitingPlan, gather, waiting_plan
from gatepost.ledger.user.asks import AnswerScope, AskState
from gatepost.ledger.user.database import UserLedger
from gatepost.operations import Changes, Who, operation
from gatepost.operations.work.acting import actor
from gatepost.work.commands.plans import accept as accept_text


class Plans(Struct, frozen=True):
    """The plans that wait for the person."""

    plans: list[WaitingPlan]


class Accepted(Struct, frozen=True):
    """The plan that was accepted."""

    work: str
    digest: str


@operation("plans", Who.ANYONE, Changes.NOTHING)
def plans(app: App) -> Plans:
    """Read and accept the plans that sessions are waiting with."""
    return Plans(gather(app, 1).plans)


@operation("plans accept", Who.OPERATOR, Changes.MORE)
def accept(
    app: App,
    work: Annotated[str, "The work whose plan it is."],
    *,
    digest: Annotated[
        str, "Refuse unless the plan is still the one that was listed with this."
    ] = "",
) -> Accepted:
    """Accept a plan. Its work stays with the session, which goes on when it presents the plan again."""
    with actor(app) as person, UserLedger(app.places) as ledger:
        found = person.find(work)
        plan = waiting_plan(found, ledger.asks.in_state(AskState.OPEN))
        if plan is None or digest not in ("", plan.digest):
            why = "has changed since you saw it" if plan else "is not waiting to be accepted"
            raise GatepostError("stale", f"The plan of {found.id} {why}.", "gatepost plans")
        accept_text(person, found, plan.text)
        if plan.ask:
            with suppress(GatepostError):  # someone else answered it meanwhile
                Broker(ledger).settle(plan.ask, AskState.ALLOWED, AnswerScope.ONCE)
    return Accepted(plan.work, plan.digest)
