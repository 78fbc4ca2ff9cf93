"""Open, verify and end the task that a session is working on."""

from typing import Annotated

from gatepost.app import App
from gatepost.app.agents import agents
from gatepost.app.verifier import verifier
from gatepost.core.error import Exit, GatepostError, Problem
from gatepost.core.stop import Stop
from gatepost.core.text import printable
from gatepost.operations import Changes, Who, operation
from gatepost.operations.work import acting
from gatepost.operations.work.acting import set_planning
from gatepost.work import evidence, refusals
from gatepost.work.commands import approvals, plans, results, transitions
from gatepost.work.commands.actor import Actor
from gatepost.work.commands.background import VERIFY, BackgroundJob
from gatepost.work.commands.results import Presented, Verified, WorkStatus, WorkSummary
from gatepost.work.state import drafts
from gatepost.work.state.depth import Depth
from gatepost.work.state.lifecycle import Move
from gatepost.work.state.records import Work

Which = Annotated[str, "The work's id; without it, the current one."]
Worktree = Annotated[
    bool, "Do the work in a new worktree, because another session is writing in this checkout."
]
_PRESENT = "gatepost work plan"


@operation("work open", Who.ANYONE, Changes.RECORDS, tool="work_open")
def open_(
    app: App,
    title: Annotated[str, "What the work is for, in one line."],
    *,
    depth: Annotated[
        Depth, "Whether it changes anything, and whether that needs a plan first."
    ] = Depth.DIRECT,
    ambiguous: Annotated[
        bool, "The request can be read in ways that differ; this makes it planned."
    ] = False,
    risky: Annotated[
        bool, "A mistake would be costly or hard to take back; this makes it planned."
    ] = False,
    worktree: Worktree = False,
) -> WorkSummary:
    """Open new work for the person's request."""
    with acting.actor(app) as actor:
        work = transitions.open_work(actor, title, depth, ambiguous=ambiguous, risky=risky)
        if worktree:
            work = transitions.to_worktree(actor, work)
        return results.opened(actor, work)


@operation("work continue", Who.ANYONE, Changes.RECORDS, tool="work_continue")
def continue_(
    app: App,
    id: Which = "",
    *,
    depth: Annotated[Depth | None, "A new depth. Lowering it needs the person's yes."] = None,
    worktree: Worktree = False,
) -> WorkSummary:
    """Carry earlier work on under the person's new request."""
    with acting.actor(app) as actor:
        work = transitions.continue_work(actor, id, depth)
        if worktree:
            work = transitions.to_worktree(actor, work)
        return results.opened(actor, work)


@operation("work verify", Who.ANYONE, Changes.RECORDS, tool="work_verify")
def verify(
    app: App,
    id: Which = "",
    *,
    staged: Annotated[
        bool, "Verify what is staged, in a clean checkout, to commit a part of the changes."
    ] = False,
) -> Verified:
    """Run the checks on the work's changes. A pass permits a commit of exactly those bytes."""
    with acting.actor(app) as actor:
        work = actor.own(id)
        if work.finished or work.barred:
            refusals.refuse(refusals.state_problem(work))
        checkout = actor.checkout_of(work)
        if not actor.session:
            return results.verified(verifier(app, checkout).verify(work, staged=staged))

        def is_current() -> bool:
            latest = actor.ledger.verifications.latest(work=work.id)
            return (
                latest is not None
                and latest.staged == staged
                and evidence.is_current(checkout, latest)
            )

        job = BackgroundJob(checkout, "verify-staged" if staged else VERIFY, work.id)
        ended = job.join(app.env, checkout.policy.work.wait, is_current)
        if ended and (latest := actor.ledger.verifications.latest(work=work.id)):
            return results.verified(latest)
        message = (
            "The checks are still running in the background. Change nothing, and call again for "
            "their result."
        )
        again = refusals.verify_again(staged=staged)
        return Verified(
            work.id, verified=False, running=True, error=Problem("running", message, again)
        )


@operation("work adopt", Who.ANYONE, Changes.RECORDS, tool="work_adopt")
def adopt(
    app: App, paths: Annotated[tuple[str, ...], "Files or directories that the person changed."]
) -> WorkSummary:
    """Make the person's own edits part of the work, so that they can be committed. It needs their yes."""
    with acting.actor(app) as actor:
        work = approvals.adopt(actor, app.cwd, paths)
        return results.summary(
            work, f"Its changes are now: {refusals.paths(work.scope.paths)}.", refusals.VERIFY
        )


@operation("work waive", Who.ANYONE, Changes.RECORDS, tool="work_waive")
def waive(
    app: App,
    reason: Annotated[str, "Why, such as work in progress or a baseline that already fails."],
    *,
    staged: Annotated[bool, "Waive what is staged rather than all of the work's changes."] = False,
) -> WorkSummary:
    """Let the changes be committed as they now are, unverified and on the record. It needs the person's yes."""
    with acting.actor(app) as actor:
        work = approvals.waive(actor, reason, staged=staged)
        return results.summary(
            work, "Exactly these changes may be committed, as unverified.", "git commit"
        )


@operation("work enter-plan", Who.ANYONE, Changes.RECORDS, tool="work_enter_plan")
def enter_plan(app: App) -> WorkSummary:
    """Enter plan mode, in which nothing changes until the person accepts a plan."""
    with acting.actor(app) as actor:
        if not actor.session:
            message = (
                "Plan mode is a session's. Type `/gatepost plan` in it, or have new sessions "
                "start in it."
            )
            raise GatepostError("no-session", message, "gatepost mode plan", Exit.USAGE)
        set_planning(app, True)
        note = "Read and think. Then present the plan's text (tool: work_plan)."
        return results.summary(plans.reopen(actor), note, f'{_PRESENT} "TEXT"')


@operation("work plan", Who.ANYONE, Changes.RECORDS, tool="work_plan", operator_flag="accept")
def plan(
    app: App,
    text: Annotated[
        str, "The plan, in Markdown; without it, the draft that was given before."
    ] = "",
    *,
    file: Annotated[str, "A file that holds the plan."] = "",
    work: Which = "",
    accept: Annotated[bool, "Accept it without being asked. Only the person can."] = False,
) -> Presented:
    """Present a plan to the person, who accepts it or keeps planning. Acceptance ends plan mode."""
    with acting.actor(app) as actor:
        if work:
            transitions.continue_work(actor, work, None)
        source = plans.file_at(app.cwd, file)
        text = plans.offered(plans.planned_for(actor), text, source)
        drafted = plans.draft(actor, text, source)
        if actor.session:
            return _for_agent(app, actor, drafted, text)
        return _for_person(app, actor, drafted, text, accept=accept)


def _for_agent(app: App, actor: Actor, work: Work, text: str) -> Presented:
    if work.plan and work.plan.acceptance and drafts.is_accepted(work):
        # An acceptance from before the person last spoke does not end a plan mode that they began
        # since.
        if work.plan.acceptance.at >= actor.record.requested:
            set_planning(app, False)
        return _presented(work, text)
    checkout = actor.checkout_of(work)
    if plans.awaits_review(checkout.policy, work, text):
        ended = BackgroundJob(checkout, "review", work.id).join(
            app.env, checkout.policy.work.wait, lambda: False
        )
        problem = Problem("running", "A cold reviewer is still reading it. Call again.", _PRESENT)
        if ended:
            message = (
                "A cold reviewer has read it. Revise it, or call again to put it to the person "
                "with the review beside it."
            )
            problem = Problem("reviewed", message, _PRESENT)
        return _presented(actor.ledger.current(work), text, problem)
    actor.consent(plans.question(text, drafts.review_of(work, text)))
    work = plans.accept(actor, work, text)
    set_planning(app, False)
    return _presented(work, text)


def _for_person(app: App, actor: Actor, work: Work, text: str, *, accept: bool) -> Presented:
    if drafts.is_accepted(work):
        return _presented(work, text, shown=True)
    checkout = actor.checkout_of(work)
    if not accept and plans.awaits_review(checkout.policy, work, text):
        plans.review(checkout, work, agents(app, checkout.policy), Stop())
        work = actor.ledger.current(work)
    if app.terminal and not accept:
        app.terminal.show(plans.with_review(text, drafts.review_of(work, text)))
        choice = app.terminal.choose("This plan", ("approve", "keep-planning"), "keep-planning")
        accept = choice == "approve"
    if accept:
        return _presented(plans.accept(actor, work, text), text)
    problem = Problem(
        "not-accepted", "The plan is not accepted yet.", f"{_PRESENT} --work {work.id} --accept"
    )
    return _presented(work, text, problem, shown=not app.terminal)


def _presented(
    work: Work, text: str, problem: Problem | None = None, *, shown: bool = False
) -> Presented:
    draft = printable(work.plan.draft) if work.plan else ""
    return Presented(
        work.id,
        problem is None,
        draft,
        text if shown else "",
        drafts.review_of(work, text),
        problem,
    )


@operation("work note", Who.ANYONE, Changes.RECORDS, tool="work_note")
def note(
    app: App, text: Annotated[str, "A finding or a decision that whoever carries on will need."]
) -> WorkSummary:
    """Keep a note with a planned change. The work's status shows it, and it authorises nothing."""
    with acting.actor(app) as actor:
        return results.summary(plans.note(actor, text), "Noted.")


@operation("work status", Who.ANYONE, Changes.NOTHING, tool="work_status")
def status(app: App, id: Which = "") -> WorkStatus:
    """Show a work's changes, verification and commits, and the other work that is unfinished."""
    with acting.actor(app) as actor:
        return results.status(actor, actor.find(id) if id else actor.current())


@operation("work pause", Who.ANYONE, Changes.RECORDS, tool="work_pause")
def pause(app: App, id: Which = "") -> WorkSummary:
    """Set work aside. It changes nothing until it is resumed."""
    with acting.actor(app) as actor:
        work = transitions.move_work(actor, id, Move.PAUSE)
        return results.summary(work, next=f"gatepost work resume {work.id}")


@operation("work resume", Who.ANYONE, Changes.RECORDS, tool="work_resume")
def resume(app: App, id: Which = "") -> WorkSummary:
    """Take paused work up again."""
    with acting.actor(app) as actor:
        return results.opened(actor, transitions.move_work(actor, id, Move.RESUME))


@operation("work complete", Who.ANYONE, Changes.RECORDS, tool="work_complete")
def complete(app: App, id: Which = "") -> WorkSummary:
    """End verified work for good. Commit first: completed work commits nothing."""
    with acting.actor(app) as actor:
        work = transitions.move_work(actor, id, Move.COMPLETE)
        landing = "" if work.depth is Depth.READ_ONLY or work.scope.paths else "gatepost land"
        return results.summary(work, _left_behind(work), landing)


@operation("work abandon", Who.ANYONE, Changes.RECORDS, tool="work_abandon")
def abandon(app: App, id: Which = "") -> WorkSummary:
    """End work for good, unverified. Its changes stay where they are."""
    with acting.actor(app) as actor:
        work = transitions.move_work(actor, id, Move.ABANDON)
        return results.summary(work, _left_behind(work))


def _left_behind(work: Work) -> str:
    return (
        f"These stay uncommitted, as the person's: {refusals.paths(work.scope.paths)}."
        if work.scope.paths
        else ""
    )
