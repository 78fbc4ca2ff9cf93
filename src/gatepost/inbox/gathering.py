"""Everything that needs a person, from all three gates."""

from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from gatepost.app import App
from gatepost.app.goals import goals
from gatepost.app.work import checkout
from gatepost.core.digest import digest
from gatepost.core.error import ErrorCode, GatepostError, Problem
from gatepost.core.goals.goal import AUTHORING, GATES, Goal, Step
from gatepost.core.goals.history import Checked
from gatepost.landing.goals.status import GoalStatus, status_of
from gatepost.ledger.clone import overview
from gatepost.ledger.clone.goals import Goals
from gatepost.ledger.user.asks import Ask, AskState
from gatepost.ledger.user.database import UserLedger
from gatepost.work.commands.plans import question
from gatepost.work.queries import needing_attention
from gatepost.work.state import drafts
from gatepost.work.state.lifecycle import WorkState
from gatepost.work.state.records import PlanReview, Work

_WAITING = (*AUTHORING, *GATES, Step.REVIEW)


class WaitingPlan(Struct, frozen=True):
    work: str
    title: str
    session: str
    text: str
    digest: str
    review: PlanReview | None
    ask: int | None  # under which an agent has put it to the person


class Due(Struct, frozen=True):
    standing: GoalStatus
    failed_check: str = ""  # which can be waived


class Inbox(Struct, frozen=True):
    total: int  # with those that are not listed
    asks: list[Ask]
    plans: list[WaitingPlan] = []
    verdicts: list[Due] = []
    waiting: list[Due] = []  # for an approval, a merge or a terminal
    failed: list[Due] = []
    other: list[Problem] = []


def gather(app: App, most: int) -> Inbox:
    with UserLedger(app.places) as user:
        asks = user.asks.in_state(AskState.OPEN)
    if not app.initialised_clone:
        return Inbox(len(asks), asks[:most])
    attention = needing_attention(app.clone)
    plans = _plans(app, asks) if attention or any(it.each_time for it in asks) else []
    asks = [it for it in asks if all(it.id != plan.ask for plan in plans)]
    other = [
        Problem("work", f"{it.work} ({it.title}) {it.why}", it.next)
        for it in attention
        if all(it.work != plan.work for plan in plans)
    ]
    sessions = Inbox(len(asks) + len(plans) + len(other), asks[:most], plans, other=other)
    try:
        return _with_goals(sessions, goals(app), most)
    except GatepostError as error:
        # Live sessions are served while a fleet's database is away.
        return replace(sessions, total=sessions.total + 1, other=[error.problem, *other])


def _with_goals(inbox: Inbox, ledger: Goals, most: int) -> Inbox:
    stopped = [
        due(ledger, it)
        for it in (*ledger.waiting(_WAITING[:-1], most), *ledger.waiting(_WAITING[-1:], most))
    ]
    verdicts = [
        it
        for it in stopped
        if it.standing.problem and it.standing.problem.code == ErrorCode.VERDICT_NEEDED
    ]
    return replace(
        inbox,
        total=inbox.total + overview.waiting(ledger.store) + overview.failed(ledger.store),
        verdicts=verdicts,
        waiting=[it for it in stopped if it not in verdicts],
        failed=[due(ledger, it) for it in ledger.failing([Step.FAILED], most)],
    )


def due(ledger: Goals, goal: Goal) -> Due:
    found = Due(status_of(ledger, goal))
    if not (goal.failure and goal.failure.problem.code == ErrorCode.CHECK_FAILED):
        return found
    checked = (
        it.fact for it in reversed(ledger.history(goal.number)) if isinstance(it.fact, Checked)
    )
    return replace(
        found, failed_check=next((it.result.name for it in checked if not it.result.passed), "")
    )


def _plans(app: App, asks: list[Ask]) -> list[WaitingPlan]:
    with checkout(app) as here:
        works = here.ledger.works.find(finished=False)
    return [plan for work in reversed(works) if (plan := waiting_plan(work, asks))]


def waiting_plan(work: Work, asks: list[Ask]) -> WaitingPlan | None:
    # a draft that cannot be read is the agent's to mend, and hides nothing else
    with suppress(GatepostError):
        if (
            work.state is WorkState.ACTIVE
            and (text := drafts.text_of(work))
            and not drafts.is_accepted(work)
        ):
            consent = question(text, None).consent
            ask = next(
                (
                    it.id
                    for it in asks
                    if it.session == work.session and consent in (it.key, *it.consents)
                ),
                None,
            )
            return WaitingPlan(
                work.id,
                work.title,
                work.session,
                text,
                digest(text)[:16],
                drafts.review_of(work, text),
                ask,
            )
    return None
