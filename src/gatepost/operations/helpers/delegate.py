from typing import Annotated

from gatepost.app import App
from gatepost.app.delegation import dispatcher, forwarded, require_allowed
from gatepost.app.staffing import helper_store
from gatepost.core.staffing import Role
from gatepost.helpers import parents
from gatepost.helpers.reports import HelperReport, report
from gatepost.operations import Changes, Who, operation
from gatepost.operations.helpers.helper import fetch, stop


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
        app,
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
            require_allowed(app, session, role, task)
        helper = dispatcher(app, store).start(parent, role, task, worktree=worktree)
    try:
        return report(helper) if background else fetch(app, helper.id, wait=True)
    except KeyboardInterrupt:
        stop(app, helper.id)
        raise
