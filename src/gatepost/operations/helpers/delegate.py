"""`gatepost delegate`: starts a helper that Gatepost itself runs."""

from contextlib import closing
from typing import Annotated

from gatepost.app import App
from gatepost.app.helpers import dispatcher, helper_store
from gatepost.app.session import sessions
from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.event import Event, EventKind, Ruling
from gatepost.core.calls.gate import SERVER
from gatepost.core.calls.origin import Origin
from gatepost.core.error import GatepostError
from gatepost.core.staffing import Role
from gatepost.helpers import limits, parents
from gatepost.helpers.delegated.call_folder import forwarded
from gatepost.helpers.reports import HelperReport, report
from gatepost.ledger.user.sessions import Session
from gatepost.operations import Changes, Who, operation
from gatepost.operations.helpers.helper import fetch, stop
from gatepost.work.refusals import refuse


@operation("delegate", Who.ANYONE, Changes.RECORDS, tool="delegate")
def delegate(
    app: App,
    role: Annotated[
        Role, "A scout explores, a researcher reads the web, a verifier tests; only workers write."
    ],
    task: Annotated[
        str, "All that the helper needs to know. It sees nothing of this conversation."
    ],
    *,
    background: Annotated[
        bool, "Return at once, and fetch the report later with helper_report."
    ] = False,
    worktree: Annotated[
        bool, "Write in a worktree, beside other writers. helper_accept brings it in."
    ] = False,
) -> HelperReport:
    """Hand one task to a helper. Its result is advice: verifying, accepting and committing stay with you."""
    if result := forwarded(
        app.env,
        "delegate",
        HelperReport,
        role=role,
        task=task,
        background=background,
        worktree=worktree,
    ):
        return result
    with helper_store(app) as store:
        parent = parents.calling(store, app.caller, app.cwd)
        if session := store.sessions.get(parent.session):
            _require_allowed(app, session, role, task)
        helper = dispatcher(app, store).start(parent, role, task, worktree=worktree)
    try:
        return report(helper) if background else fetch(app, helper.id, wait=True)
    except KeyboardInterrupt:
        stop(app, helper.id)
        raise


def _require_allowed(app: App, session: Session, role: Role, task: str) -> None:
    """Refuse a helper that the session's mode or rules would refuse as the host's own.

    A child never has more than its parent.
    """
    refuse(limits.on_mode(role, session.mode))
    where = session.directory
    action = Action(
        tool=Tool.SPAWN, name="delegate", cwd=where, server=SERVER, helper=role.kind, content=task
    )
    event = Event(
        moment=EventKind.BEFORE_CALL,
        host=session.host,
        session=session.id,
        cwd=where,
        action=action,
    )
    with closing(sessions(app.env)) as gates:
        reply = gates.evaluate(event, Origin())
    if reply.ruling is Ruling.DENY:
        raise GatepostError("refused", reply.reason, "gatepost verdicts --why")
