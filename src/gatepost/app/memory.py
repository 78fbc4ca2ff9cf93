"""The governed memory, as the operations and the slash command meet it."""

import re
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from gatepost.app import App
from gatepost.app.context import repository
from gatepost.context.memory import MemoryLocation, MemoryScope, MemoryState, MemoryStore
from gatepost.core.calls.event import Event
from gatepost.core.error import GatepostError
from gatepost.core.finding import Finding, Health
from gatepost.core.text import counted, headline, short
from gatepost.ledger import Database
from gatepost.ledger.user.database import user_ledger_file
from gatepost.ledger.user.memory import Staging
from gatepost.system import secrets

# Some hosts turn `/gatepost WORDS` into `gatepost mode WORDS`.
_SLASH = re.compile(
    r"\s*/?gatepost(?: +mode)? +remember(?: +--scope[ =](user|project))?(?:\s+(.*))?", re.DOTALL
)
_SLASH_LIST = re.compile(r"\s*/?gatepost(?: +mode)? +memory\s*")
_LISTED = 10


@contextmanager
def store(app: App) -> Iterator[MemoryStore]:
    clone = repository(app)
    checkout = MemoryLocation(clone.root, clone.key, clone.initialised) if clone else None
    with closing(Database(user_ledger_file(app.places), "memory")) as database:
        days = app.policy.context.staged_days
        yield MemoryStore(
            Staging(database), app.places.config, checkout, days, secrets.values_in(app.env)
        )


def provenance(app: App, who: str, session: str = "") -> str:
    commit = app.git.resolve("HEAD")
    places = (
        f"{time.strftime('%Y-%m-%d')}, from {who}",
        session and f"session {session}",
        commit and f"at {short(commit)}",
    )
    return ", ".join(filter(None, places))


def slash_command(app: App, event: Event) -> str:
    try:
        if typed := _SLASH.fullmatch(event.text):
            return _remember(
                app, event, MemoryScope(typed[1]) if typed[1] else None, (typed[2] or "").strip()
            )
        return _overview(app) if _SLASH_LIST.fullmatch(event.text) else ""
    except GatepostError as error:
        return f"{error.problem.message} Next: {error.problem.next}"


def _remember(app: App, event: Event, scope: MemoryScope | None, text: str) -> str:
    with store(app) as memories:
        origin = provenance(app, f"the person in {event.host}", event.session)
        staged = memories.stage(re.sub(r'^"([^"]*)"$', r"\1", text), scope, origin)
    return (
        f"Staged for the {staged.scope}. To give it to agents, run in a terminal: gatepost "
        f"memory accept {staged.id}"
    )


def _overview(app: App) -> str:
    with store(app) as memories:
        found = memories.all()
    staged = [f"{it.id}  {headline(it.text)}" for it in found if it.state is MemoryState.STAGED]
    accepted = counted(sum(it.state is MemoryState.ACCEPTED for it in found), "fact")
    head = (
        f"Memory has {accepted} accepted, and {len(staged)} staged. Review them in a terminal: "
        "gatepost memory"
    )
    return "\n".join([head, *staged[:_LISTED]])


def findings(app: App) -> Iterator[Finding]:
    with store(app) as memories:
        if waiting := sum(it.state is MemoryState.STAGED for it in memories.all()):
            yield Finding(
                "memory",
                Health.OK,
                f"Staged for your review: {counted(waiting, 'fact')}.",
                "gatepost memory",
            )
