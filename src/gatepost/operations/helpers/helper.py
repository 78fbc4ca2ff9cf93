"""Follow, answer and stop helpers; and, for a helper, speak to its parent."""

import math
from pathlib import Path
from typing import Annotated

from gatepost.app import App
from gatepost.app.helpers import dispatcher, helper_store, to_parent
from gatepost.core.error import GatepostError
from gatepost.helpers import parents
from gatepost.helpers.conversation import Conversation, ParentReply
from gatepost.helpers.delegated.call_folder import forwarded
from gatepost.helpers.delegated.pins import pinned
from gatepost.helpers.records import Helper
from gatepost.helpers.reports import HelperReport, Reports, report
from gatepost.helpers.store import HelperStore
from gatepost.operations import Changes, Who, operation

Which = Annotated[str, "The helper's id."]
_LISTED = 20


@operation("helper", Who.ANYONE, Changes.NOTHING, tool="helper_list")
def list_(app: App) -> Reports:
    """List your latest helpers. Their results are in their reports."""
    with helper_store(app) as store:
        parent = parents.calling(store, app.caller, app.cwd)
        if app.caller.operator:
            found = store.helpers.find(_LISTED, checkout=parent.checkout)
        else:
            found = list(
                filter(parent.started, store.helpers.find(_LISTED, session=parent.session))
            )
        return Reports(
            tuple(
                report(store.current(helper)).brief
                for helper in sorted(found, key=lambda helper: helper.started)
            )
        )


@operation("helper report", Who.ANYONE, Changes.RECORDS, tool="helper_report")
def fetch(
    app: App,
    id: Which,
    *,
    wait: Annotated[bool, "Wait until it ends or has a question for you."] = False,
) -> HelperReport:
    """Fetch a helper's report: its result and files, or else its progress or question."""
    if result := forwarded(app.env, "helper_report", HelperReport, id=id, wait=wait):
        return result
    with helper_store(app) as store:
        helper = parents.child(store, app.caller, app.cwd, id)
        helper = store.wait(
            helper, _patience(app) if wait else 0, lambda latest: bool(latest.open_question)
        )
        if not app.caller.operator:
            # the report says it all
            store.take_messages(helper.session, helper.parent, about=helper.id)
        return report(dispatcher(app, store).gather(helper) if helper.ended else helper)


@operation("helper answer", Who.ANYONE, Changes.RECORDS, tool="helper_answer")
def answer(app: App, id: Which, text: Annotated[str, "The answer."]) -> HelperReport:
    """Answer the question of a helper that you started."""
    if result := forwarded(app.env, "helper_answer", HelperReport, id=id, text=text):
        return result
    with helper_store(app) as store:
        return report(
            Conversation(store, parents.child(store, app.caller, app.cwd, id), app.env).answer(text)
        )


@operation("helper stop", Who.ANYONE, Changes.RECORDS, tool="helper_stop")
def stop(app: App, id: Which) -> HelperReport:
    """Stop a helper and free its checkout. What it has changed is kept."""
    if result := forwarded(app.env, "helper_stop", HelperReport, id=id):
        return result
    with helper_store(app) as store:
        helper = store.stop(parents.child(store, app.caller, app.cwd, id))
        return report(store.wait(helper, _patience(app))).brief


@operation("helper accept", Who.ANYONE, Changes.MORE, tool="helper_accept")
def accept(app: App, id: Which) -> HelperReport:
    """Bring the changes from a helper's worktree into the checkout, uncommitted and unverified."""
    with helper_store(app) as store:
        helper = _located(app, store, parents.child(store, app.caller, app.cwd, id))
        return report(dispatcher(app, store).accept(helper)).brief


@operation("helper progress", Who.ANYONE, Changes.RECORDS, tool="helper_progress")
def progress(app: App, text: Annotated[str, "How far you are."]) -> ParentReply:
    """Only for a helper: tell the parent that started you how far you are."""
    if result := forwarded(app.env, "helper_progress", ParentReply, text=text):
        return result
    with to_parent(app) as conversation:
        return conversation.progress(text)


@operation("helper ask", Who.ANYONE, Changes.RECORDS, tool="helper_ask")
def ask(app: App, question: Annotated[str, "What you need decided."]) -> ParentReply:
    """Only for a helper: put a question to the parent that started you, and wait for its answer."""
    if result := forwarded(app.env, "helper_ask", ParentReply, question=question):
        return result
    with to_parent(app) as conversation:
        return conversation.ask(question, _patience(app))


def _patience(app: App) -> float:
    """Return how many seconds the caller may wait. A host gives up on an agent's long call."""
    return math.inf if app.caller.operator else app.policy.staffing.wait


def _located(app: App, store: HelperStore, helper: Helper) -> Helper:
    """Return a helper with its checkout as it is now.

    The helper's record is in the user's ledger, and does not move with a clone.
    """
    clone = app.initialised_clone
    recorded = Path(helper.checkout)
    commit = pinned(clone, helper.id) if clone else None
    if clone is None or commit is None:
        return helper
    if not (recorded / ".git").exists():
        return store.change(helper, checkout=str(clone.root))
    if not App(recorded, app.env).clone.common.samefile(clone.common):
        message = f"Helper {helper.name} worked for {recorded}, of which this clone is a copy."
        by_hand = f"git cherry-pick --no-commit {commit}"
        raise GatepostError("other-clone", message, by_hand)
    return helper
