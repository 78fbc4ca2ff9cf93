"""The work gate, as the daemon, the operations, git's hook and the other gates meet it. Its parts are imported late."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from gatepost.app import App
from gatepost.clone import Clone
from gatepost.config import Policy
from gatepost.core.error import Exit, GatepostError
from gatepost.core.finding import Finding, Health
from gatepost.core.stop import Stop
from gatepost.git.repository import Repository
from gatepost.ledger import Database

if TYPE_CHECKING:
    from gatepost.core.gate import Gate, Heard, Remark
    from gatepost.work.books import Books
    from gatepost.work.facts import Attention, Provenance
    from gatepost.work.tasks import Places, Tasks
    from gatepost.work.verify import Verifier
    from gatepost.work.watch import Watches
    from gatepost.work.workplace import Workplace


def is_on(app: App) -> bool:
    return app.governed is not None and app.policy.work.enabled


def work_gate(app: App) -> "Gate | None":
    return _Reopening(app) if is_on(app) else None


class _Reopening:
    """The gate, built again when its ledger has been moved aside, so that a repair needs no restart."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._lock = threading.Lock()
        self._built: tuple[int, Gate] | None = None

    def hear(self, heard: "Heard") -> "Remark | None":
        return self._gate().hear(heard)

    def admitted(self, heard: "Heard", *, in_dialog: bool) -> None:
        self._gate().admitted(heard, in_dialog=in_dialog)

    def _gate(self) -> "Gate":
        app, file = self._app, self._app.clone.ledger_file
        with self._lock:
            if not (self._built and file.exists() and file.stat().st_ino == self._built[0]):
                from gatepost.work.gate import WorkGate

                places = _places(app, app.policy, _books(app), _watches())
                self._built = file.stat().st_ino, WorkGate(places(str(app.clone.root)), places)
            return self._built[1]


@contextmanager
def workplaces(app: App) -> "Iterator[Places]":
    """With fresh snapshots."""
    policy = app.clone.policy  # first, so that nothing is written to a clone that has not opted in
    books = _books(app)
    with closing(books.database):
        yield _places(app, policy, books, None)


@contextmanager
def tasks(app: App) -> "Iterator[Tasks]":
    from gatepost.app.session import calling_session, consent
    from gatepost.core.mode import Mode
    from gatepost.ledger.user import UserLedger
    from gatepost.work.tasks import Actor, Tasks

    if not app.clone.policy.work.enabled:
        message = "The work gate is off in this repository (`[work] enabled = false`), so no work needs to be opened."
        raise GatepostError("work-disabled", message, "gatepost status", Exit.USAGE)
    actor = Actor("", lambda _: None)
    if not app.caller.operator:
        if not os.access(app.clone.common, os.W_OK):
            message = "This shell may not write to the git directory, as in a host's sandbox. Use the work_* tools."
            raise GatepostError("sandboxed", message, "gatepost doctor")
        with UserLedger(app.places) as ledger:
            session = calling_session(app, ledger)
        actor = Actor(session.id, partial(consent, app), planning=session.mode is Mode.PLAN)
    with workplaces(app) as places:
        yield Tasks(places(str(app.clone.root)), places, actor)


def verifier(app: App, place: "Workplace") -> "Verifier":
    from gatepost.app.agents import agents
    from gatepost.app.sandbox import sandbox
    from gatepost.work.verify import Verifier

    return Verifier(place, sandbox(app, place.policy), agents(app, place.policy), app.progress, Stop())


def reconcile(app: App) -> None:
    """Settle this checkout's pending calls, so that what changes next is not taken for their doing."""
    from gatepost.work import settle

    with workplaces(app) as places:
        if settle.pending(place := places(str(app.clone.root))):
            with place.observing() as now:
                settle.reconcile(place, now)


def expire_checkpoints(app: App) -> None:
    if _was_used(app):
        with workplaces(app) as places:
            places(str(app.clone.root)).expire()


def register_hook(app: App) -> None:
    from gatepost.work.githook import GitHook

    if is_on(app):
        GitHook(app.clone).register()


def findings(app: App) -> Iterator[Finding]:
    from gatepost.work.githook import GitHook

    if not is_on(app):
        return
    hook = GitHook(app.clone)
    if hook.registered:
        yield Finding("work gate", Health.OK, "Git's hook holds an agent's commits to what was verified")
    elif hook.obstructed:
        message = (
            "The hooks directory has no room for Gatepost's hook, so an agent's commit is judged only before it is "
            "made. From 2.54, git takes the hook from its config"
        )
        yield Finding("work gate", Health.WARNING, message, "git --version")
    else:
        message = "The git hook is missing. It is put back before an agent's next commit"
        yield Finding("work gate", Health.WARNING, message, "gatepost init")


def provenance(app: App, commits: Sequence[str]) -> "Provenance | None":
    """The plan, the evidence and the declared facts behind some commits; None if no work made any of them."""
    if not commits or not _was_used(app):
        return None
    from gatepost.work import facts

    books = _books(app)
    with closing(books.database):
        return facts.provenance(books, app.clone.git, app.policy, commits)


def needing_attention(app: App) -> "list[Attention]":
    if not _was_used(app):
        return []
    from gatepost.work import facts

    books = _books(app)
    with closing(books.database):
        return facts.needing_attention(books)


def _was_used(app: App) -> bool:
    return app.governed is not None and (app.clone.state / "snapshots").exists()


def _books(app: App) -> "Books":
    from gatepost.work.books import Books

    return Books(Database(app.clone.ledger_file, "work", "undo"))


def _places(app: App, policy: Policy, books: "Books", watches: "Watches | None") -> "Places":
    from gatepost.work.workplace import Workplace

    @cache
    def place(root: str) -> Workplace:
        clone = app.clone
        if root != str(clone.root):
            clone = Clone(app.git, Repository(Path(root), clone.common), app.places)
        return Workplace(clone, policy, books, watches)

    return place


@cache
def _watches() -> "Watches":
    """A gate is built anew when its policy changes, and the watches outlive it."""
    from gatepost.work.watch import Watches

    return Watches()
