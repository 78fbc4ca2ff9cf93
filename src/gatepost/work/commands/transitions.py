"""Opening, continuing, moving and ending work."""

import time
from pathlib import Path

from msgspec.structs import replace

from gatepost.core.error import Exit, GatepostError
from gatepost.core.files import replace_file
from gatepost.core.text import counted, headline
from gatepost.system import secrets
from gatepost.work import evidence, refusals
from gatepost.work.calls import attribution
from gatepost.work.checkout import WorkCheckout
from gatepost.work.commands import approvals
from gatepost.work.commands.actor import Actor
from gatepost.work.excludes import exclude_caches
from gatepost.work.snapshot import Snapshot
from gatepost.work.state import lifecycle
from gatepost.work.state.depth import Depth, deepest, resolve
from gatepost.work.state.lifecycle import Move, WorkState
from gatepost.work.state.records import Work

WORKTREES = ".worktrees"
_LONGEST_TITLE = 200


def open_work(
    actor: Actor, title: str, intended: Depth, *, ambiguous: bool = False, risky: bool = False
) -> Work:
    """Open new work for the actor's current request."""
    title = headline(secrets.redact(title), _LONGEST_TITLE)
    if not title:
        raise GatepostError(
            "no-title", "Work needs a title that says what it is for.", refusals.OPEN, Exit.USAGE
        )
    checkout = actor.here
    branch = actor.here.clone.git.current_branch()
    exclude_caches(checkout.clone)
    with checkout.observing() as now:
        attribution.settle_pending(
            checkout, now, lambda call: call.session == actor.session and not call.helper
        )
        work = Work(
            id=actor.ledger.new_id(),
            title=title,
            depth=resolve(intended, _floor(actor), ambiguous=ambiguous, risky=risky),
            session=actor.session,
            checkout=checkout.root,
            branch=branch,
            baseline=now,
            seen=now,
        )
        return _bind(actor, actor.ledger.save(work, actor.name, f"opened as {work.depth}"))


def continue_work(actor: Actor, id: str, depth: Depth | None) -> Work:
    """Make a work serve the actor's current request. Lowering its depth needs the person's yes."""
    work = actor.own(id)
    refusals.refuse(refusals.state_problem(work))
    lower = depth if depth and depth.rank < work.depth.rank else None
    if lower:
        actor.consent(approvals.lowering(work, lower))
    with actor.ledger.database.transaction():
        work = actor.own(work.id)
        refusals.refuse(refusals.state_problem(work))
        if lower:
            actor.ledger.change_session(work.session or actor.record.session, floor=lower)
            return _bind(
                actor,
                actor.ledger.save(replace(work, depth=lower), "person", f"lowered it to {lower}"),
            )
        return _bind(actor, _deepened(actor, work, depth or work.depth))


def move_work(actor: Actor, id: str, move: Move) -> Work:
    """Pause, resume, complete or abandon a work."""
    work = actor.own(id)
    if move is not Move.ABANDON:
        refusals.refuse(work.barred)
    elif not actor.here.clone_has(work.checkout):
        with actor.ledger.database.transaction():
            return _enter(actor, work, _next_state(work, move))
    checkout = actor.checkout_of(work)
    with checkout.observing() as now:
        attribution.settle_orphans(checkout, now)
        work = actor.ledger.current(work)
        state = _next_state(work, move)
        _require_no_pending_call(checkout, work)
        if move is Move.COMPLETE and work.depth is not Depth.READ_ONLY:
            work = attribution.caught_up(checkout, work, now)
            _require_pass(checkout, work, now)
        work = _enter(actor, work, state)
        return _bind(actor, _deepened(actor, work, work.depth)) if move is Move.RESUME else work


def to_worktree(actor: Actor, work: Work) -> Work:
    """Move a work that has no changes yet to a new worktree.

    That lies inside the checkout, since hosts keep their agents there, and git ignores it.
    """
    with actor.settled(work) as (checkout, work, now):
        if work.scope.paths and work.session:
            refusals.refuse(refusals.other_checkout(work))
    folder = checkout.clone.root / WORKTREES / work.id
    if Path(work.checkout).parts[-2:] == folder.parts[-2:]:
        return work
    if not (folder.parent / ".gitignore").exists():
        replace_file(folder.parent / ".gitignore", b"*\n")
    with checkout.clone.repository_lock():
        checkout.clone.git.run("worktree", "add", "--quiet", "-b", work.id, str(folder))
    there = actor.here.at(str(folder.resolve()))
    with there.observing() as now:
        return _bind(
            actor, attribution.moved_to(there, actor.ledger.current(work), now, actor.name)
        )


def _floor(actor: Actor) -> Depth:
    if not actor.session:
        return Depth.READ_ONLY
    return Depth.PLANNED if actor.planning else actor.record.floor


def _deepened(actor: Actor, work: Work, intended: Depth) -> Work:
    depth = resolve(intended, _floor(actor))
    if depth is work.depth:
        return work
    return actor.ledger.save(replace(work, depth=depth), actor.name, f"raised it to {depth}")


def _bind(actor: Actor, work: Work) -> Work:
    """Make it the work of the actor's current request."""
    ledger = actor.ledger
    session = actor.session
    if session and work.session != session:
        if ledger.session(work.session).work == work.id:
            ledger.change_session(work.session, work="", writes="")
        work = ledger.save(replace(work, session=session), "agent", "took it over")
    record = actor.record
    floor = deepest(record.floor, work.depth)
    ledger.sessions.put(
        replace(record, work=work.id, bound=record.request, floor=floor, seen=time.time())
    )
    if session and work.depth is not Depth.READ_ONLY:
        ledger.lease(work.checkout, session, actor.here.policy.work.idle)
    return work


def _next_state(work: Work, move: Move) -> WorkState:
    state = lifecycle.after(work.state, move)
    if state:
        return state
    if work.finished:
        message = f"Work {work.id} is {work.state}, and stays so."
        raise GatepostError("wrong-state", message, refusals.OPEN)
    raise GatepostError("wrong-state", f"Work {work.id} is {work.state} already.", refusals.STATUS)


def _enter(actor: Actor, work: Work, state: WorkState) -> Work:
    if actor.ledger.session(work.session).work == work.id:
        actor.ledger.change_session(work.session, writes="")
    return actor.ledger.save(replace(work, state=state), actor.name, f"made it {state}")


def _require_no_pending_call(checkout: WorkCheckout, work: Work) -> None:
    waiting = [call.label for call in attribution.pending(checkout) if call.work == work.id]
    if waiting:
        message = (
            f"Work {work.id} has {counted(len(waiting), 'call')} that may still be changing files: "
            f"{waiting[0]}. Wait for that; if it is over, verifying settles it."
        )
        raise GatepostError("pending-mutation", message, f"{refusals.VERIFY} {work.id}")


def _require_pass(checkout: WorkCheckout, work: Work, now: Snapshot) -> None:
    tree = evidence.own_tree(checkout, work, now)
    if now.conflicted or not evidence.pass_for(checkout, work, tree):
        message = (
            f"Work {work.id} is not verified as it now stands, and only verified work can be "
            "completed."
        )
        raise GatepostError("unverified", message, f"{refusals.VERIFY} {work.id}")
