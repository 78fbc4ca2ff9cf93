"""The caller of a `work` command, as the work gate needs to know it from the action gate."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from msgspec.structs import replace

from gatepost.actions.asking.broker import Broker, way_to_approve
from gatepost.app import App
from gatepost.app.work import checkout
from gatepost.core.calls.gate import Question
from gatepost.core.calls.mode import Mode
from gatepost.core.error import Exit, GatepostError
from gatepost.ledger.user.asks import Ask, AskState
from gatepost.ledger.user.database import UserLedger
from gatepost.ledger.user.sessions import Session
from gatepost.operators import notices
from gatepost.session.lookup import calling_session
from gatepost.system import secrets
from gatepost.work.commands.actor import Actor


@contextmanager
def actor(app: App) -> Iterator[Actor]:
    """Open the checkout for the caller, who is the person or an agent's session."""
    if not app.clone.policy.work.enabled:
        message = (
            "The work gate is off in this repository (`[work] enabled = false`), so no work "
            "needs to be opened."
        )
        raise GatepostError("work-disabled", message, "gatepost status", Exit.USAGE)
    session_id = ""
    planning = False
    if not app.caller.operator:
        session = _agents_session(app)
        session_id = session.id
        planning = session.mode is Mode.PLAN
    with checkout(app) as here:
        yield Actor(here, session_id, partial(consent, app), planning=planning)


def _agents_session(app: App) -> Session:
    if not os.access(app.clone.common, os.W_OK):
        message = (
            "This shell may not write to the git directory, as in a host's sandbox. Use the "
            "work_* tools."
        )
        raise GatepostError("sandboxed", message, "gatepost doctor")
    with UserLedger(app.places) as ledger:
        return calling_session(app.caller, ledger)


def set_planning(app: App, on: bool) -> None:
    """Record whether the caller's session is writing a plan."""
    with UserLedger(app.places) as ledger:
        session = calling_session(app.caller, ledger)
        ledger.sessions.update(session, lambda current: replace(current, planning=on))


def consent(app: App, question: Question) -> None:
    """Return only if the caller is an operator, or the person has agreed to exactly this."""
    if app.caller.operator:
        return
    text = secrets.redact(question.text, secrets.values_in(app.env))
    ask = Ask(
        key=question.consent,
        session=app.caller.session,
        directory=str(app.cwd),
        subject=text,
        each_time=True,
    )
    with UserLedger(app.places) as ledger:
        if ledger.asks.dismiss(ask.session, ask.key):
            return
        answer = Broker(ledger).answer_to(ask)
        if answer is None:
            raise _file(app, ledger, ask)
    if answer.state is AskState.DENIED:
        message = f"The person said no. {answer.answer}".rstrip()
        raise GatepostError("declined", message, "gatepost status")


def _file(app: App, ledger: UserLedger, ask: Ask) -> GatepostError:
    """File the ask for the person, and return the error that tells the agent to wait."""
    session = ledger.sessions.get(ask.session) or Session(id="", host="", directory="")
    filed = Broker(ledger).file(replace(ask, host=session.host))
    notices.soon(app.policy.notify, ask.directory, app.env)
    how = way_to_approve(filed, session.chosen)
    message = f"{ask.subject}\nThis waits as ask {filed.id}. {how}"
    return GatepostError("needs-person", message, f"gatepost asks allow {filed.id}", Exit.WAITING)
