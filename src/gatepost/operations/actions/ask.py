from typing import Annotated

from msgspec import Struct

from gatepost.actions.asking.broker import Broker
from gatepost.actions.asking.devices import Devices
from gatepost.app import App
from gatepost.core.calls.mode import Mode
from gatepost.core.digest import digest
from gatepost.core.error import Exit, GatepostError
from gatepost.core.terminal import Terminal
from gatepost.ledger.user.asks import AnswerScope, Ask, AskState
from gatepost.ledger.user.database import UserLedger
from gatepost.operations import Changes, Range, Who, operation
from gatepost.operators import notices
from gatepost.system import secrets

_LONGEST = 8000
_LONGEST_WAIT = 50  # hosts give a tool a minute
_NO = "no"
_ONCE = "yes, once"
_YES = {
    _ONCE: AnswerScope.ONCE,
    "yes, for this session": AnswerScope.SESSION,
    "yes, always": AnswerScope.ALWAYS,
}


class AskResult(Struct, frozen=True):
    answer: str


@operation("ask", Who.ANYONE, Changes.RECORDS, tool="ask")
def ask(
    app: App,
    question: Annotated[
        str, "One question, with what the person needs in order to answer it."
    ] = "",
    *,
    choices: Annotated[
        tuple[str, ...], "The answers to choose from, if there is a fixed set."
    ] = (),
    id: Annotated[
        int | None, "In place of a question, the number of an ask that a refusal named."
    ] = None,
    wait: Annotated[
        float, f"Seconds to wait where there is no dialog, {_LONGEST_WAIT} at most.", Range(0)
    ] = 0,
) -> AskResult:
    """Put a question to the person.

    Where there is no dialog it waits in `gatepost asks`. Carry on with other work, and call again with the same
    question for the answer.
    """
    if (
        bool(question.strip()) == (id is not None)
        or len(question) + sum(map(len, choices)) > _LONGEST
    ):
        message = f"Give either a question of at most {_LONGEST:,} characters, or the id of an ask."
        raise GatepostError("usage", message, "gatepost ask 'Which database?'", Exit.USAGE)
    with UserLedger(app.places) as ledger:
        session = ledger.sessions.get(app.caller.session)
        unattended = session and session.chosen is Mode.UNATTENDED
        person = None if unattended else app.terminal
        if not app.caller.operator and Devices(app.places).connected and not unattended:
            person = None
            wait = _LONGEST_WAIT
        if id is not None:
            return _approval(
                ledger, id, app, person if app.caller.operator or app.caller.attended else None
            )
        known = secrets.values_in(app.env)
        asked = Ask(
            key=digest([question, choices]),
            session=app.caller.session,
            host=session.host if session else "",
            directory=str(app.cwd),
            subject=secrets.redact(question, known),
            question=True,
            choices=tuple(secrets.redact(it, known) for it in choices),
        )
        return _words(app, Broker(ledger), asked, person, min(wait, _LONGEST_WAIT))


def _words(app: App, broker: Broker, asked: Ask, person: Terminal | None, wait: float) -> AskResult:
    if not (answer := broker.answer_to(asked)):
        if person and (said := _put(person, asked)):
            return AskResult(said)
        filed = broker.file(asked)
        notices.soon(app.policy.notify, asked.directory, app.env)
        if not (answer := broker.wait(asked, wait)):
            raise _waiting(filed, f"gatepost asks answer {filed.id} TEXT")
    if answer.state is AskState.DENIED:
        raise GatepostError(
            "declined",
            f"The person declined to answer. {answer.answer}".rstrip(),
            "gatepost status",
        )
    return AskResult(answer.answer)


def _put(person: Terminal, asked: Ask) -> str:
    return (
        person.choose(asked.subject, asked.choices) if asked.choices else person.ask(asked.subject)
    )


def _approval(ledger: UserLedger, id: int, app: App, person: Terminal | None) -> AskResult:
    """The person is shown what the ledger holds, and none of the agent's words."""
    asked = ledger.asks.get(id)
    mine = asked and (app.caller.operator or asked.session == app.caller.session)
    if not asked or not mine or asked.question or asked.state is not AskState.OPEN:
        raise GatepostError(
            "no-ask", f"No call of this session waits as ask {id}.", "gatepost asks", Exit.USAGE
        )
    covers = f"A lasting yes covers {asked.covers}." if asked.covers else ""
    question = "\n\n".join(
        filter(
            None,
            [f"Gatepost: allow this in {asked.directory}?", asked.subject, asked.reason, covers],
        )
    )
    said = person.choose(question, [_NO, *([_ONCE] if asked.each_time else _YES)]) if person else ""
    if not said:
        raise _waiting(asked, f"gatepost asks allow {id}")
    Broker(ledger).settle(
        id, AskState.ALLOWED if said in _YES else AskState.DENIED, _YES.get(said, AnswerScope.ONCE)
    )
    return AskResult(
        "The person allowed it. Make exactly the same call again."
        if said in _YES
        else "The person said no."
    )


def _waiting(asked: Ask, next: str) -> GatepostError:
    message = (
        f"Nobody has answered yet. It waits for the person as ask {asked.id}; call again later."
    )
    return GatepostError("needs-person", message, next, Exit.WAITING)
