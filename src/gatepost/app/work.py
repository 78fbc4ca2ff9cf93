"""The work gate, as the daemon, the operations, git's hook and the other gates meet it. Its parts are imported late."""

import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache, partial
from typing import TYPE_CHECKING

from gatepost.app import App
from gatepost.core.error import Exit, GatepostError
from gatepost.core.finding import Finding, Health
from gatepost.core.stop import Stop
from gatepost.ledger import Database

if TYPE_CHECKING:
    from gatepost.core.calls.gate import Gate, GateInput, GateResult
    from gatepost.work.attention import Attention
    from gatepost.work.checkout import WorkCheckout
    from gatepost.work.commands.actor import Actor
    from gatepost.work.commits.provenance import Provenance
    from gatepost.work.verify.verifier import Verifier
    from gatepost.work.watch import Watches


def is_on(app: App) -> bool:
    return app.initialised_clone is not None and app.policy.work.enabled


def work_gate(app: App) -> "Gate | None":
    return _Reopening(app) if is_on(app) else None


class _Reopening:
    """The gate, built again when its ledger has been moved aside, so that a repair needs no restart."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._lock = threading.Lock()
        self._built: tuple[int, Gate] | None = None

    def evaluate(self, gate_input: "GateInput") -> "GateResult | None":
        return self._gate().evaluate(gate_input)

    def admitted(self, gate_input: "GateInput", *, in_dialog: bool) -> None:
        self._gate().admitted(gate_input, in_dialog=in_dialog)

    def _gate(self) -> "Gate":
        app = self._app
        file = self._app.clone.ledger_file
        with self._lock:
            if not (self._built and file.exists() and file.stat().st_ino == self._built[0]):
                from gatepost.work.gate import WorkGate

                gate = WorkGate(_checkout(app, _watches()))
                self._built = file.stat().st_ino, gate
            return self._built[1]


@contextmanager
def checkout(app: App) -> "Iterator[WorkCheckout]":
    """The caller's, with fresh snapshots."""
    app.clone.require_initialised()  # so that nothing is written to a clone that has not opted in
    here = _checkout(app, None)
    with closing(here.ledger.database):
        # as in a host's sandbox; `gatepost gc` reports the fault
        with suppress(GatepostError, OSError):
            here.expire_if_due()
        yield here


@contextmanager
def actor(app: App) -> "Iterator[Actor]":
    from gatepost.app.session import calling_session, consent
    from gatepost.core.calls.mode import Mode
    from gatepost.ledger.user.database import UserLedger
    from gatepost.work.commands.actor import Actor

    if not app.clone.policy.work.enabled:
        message = (
            "The work gate is off in this repository (`[work] enabled = false`), so no work "
            "needs to be opened."
        )
        raise GatepostError("work-disabled", message, "gatepost status", Exit.USAGE)
    id = ""
    planning = False
    if not app.caller.operator:
        if not os.access(app.clone.common, os.W_OK):
            message = (
                "This shell may not write to the git directory, as in a host's sandbox. Use the "
                "work_* tools."
            )
            raise GatepostError("sandboxed", message, "gatepost doctor")
        with UserLedger(app.places) as ledger:
            session = calling_session(app, ledger)
        id = session.id
        planning = session.mode is Mode.PLAN
    with checkout(app) as here:
        yield Actor(here, id, partial(consent, app), planning=planning)


def verifier(app: App, where: "WorkCheckout") -> "Verifier":
    from gatepost.app.agents import agents
    from gatepost.app.sandbox import sandbox
    from gatepost.work.verify.verifier import Verifier

    return Verifier(
        where, sandbox(app, where.policy), agents(app, where.policy), app.progress, Stop()
    )


def expire_checkpoints(app: App) -> None:
    if _was_used(app):
        with checkout(app) as here:
            here.expire()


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
        yield Finding(
            "work gate", Health.OK, "Git's hook holds an agent's commits to what was verified"
        )
    elif hook.obstructed:
        message = (
            "The hooks directory has no room for Gatepost's hook, so an agent's commit is judged only before it is "
            "made. From 2.54, git takes the hook from its config"
        )
        yield Finding("work gate", Health.WARNING, message, "git --version")
    else:
        message = "The git hook is missing. It is put back before an agent's next commit"
        yield Finding("work gate", Health.WARNING, message, "gatepost init")


def provenance(app: App, *revisions: str) -> "Provenance | None":
    """The plan, the evidence and the declared facts behind the commits that `git rev-list` lists, if any."""
    if not _was_used(app) or not (commits := app.git.attempt("rev-list", *revisions).text.split()):
        return None
    from gatepost.work.commits.provenance import provenance_of

    with checkout(app) as here:
        return provenance_of(here, commits)


def needing_attention(app: App) -> "list[Attention]":
    if not _was_used(app):
        return []
    from gatepost.work import attention

    with checkout(app) as here:
        return attention.needing_attention(here)


def _was_used(app: App) -> bool:
    return app.initialised_clone is not None and (app.clone.state / "snapshots").exists()


def _checkout(app: App, watches: "Watches | None") -> "WorkCheckout":
    from gatepost.work import moves
    from gatepost.work.checkout import WorkCheckout
    from gatepost.work.state.ledger import WorkLedger

    ledger = WorkLedger(Database(app.clone.ledger_file, "work", "undo"))
    moves.follow(app.clone, ledger)
    return WorkCheckout(app.clone, app.policy, ledger, watches)


@cache
def _watches() -> "Watches":
    """A gate is built anew when its policy changes, and the watches outlive it."""
    from gatepost.work.watch import Watches

    return Watches()
