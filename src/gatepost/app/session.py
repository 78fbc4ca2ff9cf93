"""The action gate, as the daemon, a goal's agents and the operations meet it. Its heavy parts are imported late."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from gatepost.actions.asking.broker import Broker, way_to_approve
from gatepost.actions.switches import Enforcement, Switches
from gatepost.app import App
from gatepost.config.layers import file_layer, load
from gatepost.core.error import Exit, GatepostError
from gatepost.ledger.user.asks import Ask, AskState
from gatepost.ledger.user.database import UserLedger, user_ledger_file
from gatepost.ledger.user.decisions import Day
from gatepost.ledger.user.sessions import Session
from gatepost.operators import notices
from gatepost.system import secrets
from gatepost.system.places import Places

if TYPE_CHECKING:
    from gatepost.core.calls.gate import Question, RoleGate, RoleGates, RoleLimits
    from gatepost.session.sessions import Sessions


def sessions(env: Mapping[str, str]) -> "Sessions":
    from gatepost.app.gate_sets import GateSetCache
    from gatepost.session.sessions import Sessions

    places = Places.of(env)

    def remote(directory: str, stop: bool) -> str:
        from gatepost.app.remote import slash_command

        return slash_command(App(Path(directory), env), stop=stop)

    return Sessions(
        places, env, GateSetCache(env), lambda: load([file_layer(places.config_file)]), remote
    )


class GateStatus(Struct, frozen=True):
    enforcement: Enforcement
    off_until: int | None  # in seconds since the epoch
    asks: tuple[Ask, ...] = ()  # those that wait for an answer
    sessions: tuple[Session, ...] = ()  # those that are live in this directory
    today: Day | None = None


def gate_status(app: App) -> GateStatus:
    """Its cost does not grow with the log."""
    switches = Switches(app.places)
    status = GateStatus(switches.enforcement, switches.off_until)
    if not user_ledger_file(app.places).exists():
        return status
    with UserLedger(app.places) as ledger:
        asks = ledger.asks.in_state(AskState.OPEN)
        live = live_here(app, ledger)
        return replace(
            status, asks=tuple(asks), sessions=tuple(live), today=ledger.decisions.today()
        )


def live_here(app: App, ledger: UserLedger) -> list[Session]:
    def is_here(directory: Path) -> bool:
        return app.cwd.is_relative_to(directory) or directory.is_relative_to(app.cwd)

    found = [
        it
        for it in ledger.sessions.latest()
        if not it.ended and not it.role and is_here(Path(it.directory))
    ]
    if not found:
        return []
    from gatepost.session.tracker import is_live

    return list(filter(is_live, found))


def calling_session(app: App, ledger: UserLedger) -> Session:
    if session := ledger.sessions.get(app.caller.session):
        return session
    message = (
        "This call does not come from a session that Gatepost knows, so its hooks may not be "
        "firing."
    )
    raise GatepostError("no-session", message, "gatepost doctor")


def named_session(ledger: UserLedger, name: str) -> Session:
    exact = ledger.sessions.get(name)
    found = [exact] if exact else [it for it in ledger.sessions.latest() if it.id.startswith(name)]
    if len(found) != 1:
        message = (
            f"{'More than one' if found else 'No'} session has an id that starts with `{name}`."
        )
        raise GatepostError("no-session", message, "gatepost sessions", Exit.USAGE)
    return found[0]


def set_planning(app: App, on: bool) -> None:
    with UserLedger(app.places) as ledger:
        ledger.sessions.update(calling_session(app, ledger), lambda it: replace(it, planning=on))


def consent(app: App, question: "Question") -> None:
    """Returns only if the caller is an operator, or the person has agreed to exactly this."""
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
        broker = Broker(ledger)
        answer = broker.answer_to(ask)
        if answer is None:
            session = ledger.sessions.get(ask.session) or Session(id="", host="", directory="")
            filed = broker.file(replace(ask, host=session.host))
            notices.soon(app.policy.notify, ask.directory, app.env)
            message = (
                f"{text}\nThis waits as ask {filed.id}. {way_to_approve(filed, session.chosen)}"
            )
            raise GatepostError(
                "needs-person", message, f"gatepost asks allow {filed.id}", Exit.WAITING
            )
    if answer.state is AskState.DENIED:
        raise GatepostError(
            "declined", f"The person said no. {answer.answer}".rstrip(), "gatepost status"
        )


def role_gates(app: App) -> "RoleGates":
    return partial(_role_gate, app)


@contextmanager
def _role_gate(app: App, charter: "RoleLimits") -> "Iterator[RoleGate]":
    from gatepost.session.role_gate import LimitedRoleGate

    token = os.urandom(16).hex()
    with UserLedger(app.places) as ledger, closing(sessions(app.env)) as gates:
        ledger.sessions.grant(token, replace(charter, checkout=os.path.realpath(charter.checkout)))
        try:
            yield LimitedRoleGate(gates, charter, token)
        finally:
            for session in ledger.sessions.revoke(token):
                Broker(ledger).orphan(session.id)
