"""What only the person can agree to.

The gate puts the question in the host's dialog, and the operation then asks for that same yes.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from gatepost.core.calls.gate import Question
from gatepost.core.digest import digest
from gatepost.core.error import Exit, GatepostError
from gatepost.core.text import headline, listed, printable
from gatepost.system import secrets
from gatepost.work import evidence, refusals
from gatepost.work.calls.adoption import adopt as adopt_paths
from gatepost.work.checkout import WorkCheckout
from gatepost.work.commands.actor import Actor
from gatepost.work.snapshot import Snapshot
from gatepost.work.state.depth import Depth
from gatepost.work.state.records import Work
from gatepost.work.state.scope import CallExtent, Paths

_LONGEST_REASON = 200


def adopt(actor: Actor, cwd: Path, given: Iterable[str]) -> Work:
    """Make the person's changes at some paths part of the actor's work, if the person agrees."""
    with actor.settled(actor.changing()) as (checkout, work, now):
        paths = adoptable(checkout, work, now, cwd, given)
    if not paths:
        return work
    actor.consent(adoption(checkout, work, now, paths))
    with actor.ledger.database.transaction():
        return adopt_paths(checkout, actor.active(), paths)


def waive(actor: Actor, reason: str, *, staged: bool) -> Work:
    """Let the actor's work commit one tree unverified, if the person agrees."""
    with actor.settled(actor.changing()) as (checkout, work, now):
        tree = waivable(checkout, work, now, staged=staged)
    actor.consent(waiver(checkout, work, now, tree, reason))
    with actor.ledger.database.transaction():
        work = replace(
            actor.active(), waived=tree, waiver=headline(secrets.redact(reason), _LONGEST_REASON)
        )
        return actor.ledger.save(work, "person", f"waived verification: {work.waiver}")


def lowering(work: Work, depth: Depth) -> Question:
    text = f"Lower work {work.id} ({work.title}) from {work.depth} to {depth}?"
    return Question(f"depth:{work.id}:{depth}", text)


def adoptable(
    checkout: WorkCheckout, work: Work, now: Snapshot, cwd: Path, given: Iterable[str]
) -> Paths:
    """Return the changes at the given paths that are not yet wholly a work's own."""
    changed = checkout.uncommitted(now)
    found: Paths = frozenset()
    for name in given:
        path = _from_root(checkout, cwd, name)
        named = CallExtent(named=(path,)).names(changed) if path is not None else None
        if not named:
            message = f"{name} has no uncommitted change in {checkout.root}."
            raise GatepostError("nothing-to-adopt", message, refusals.STATUS, Exit.USAGE)
        found |= named
    return found - (work.scope.paths - work.scope.mixed)


def _from_root(checkout: WorkCheckout, cwd: Path, name: str) -> str | None:
    """Return a path as git names it, or None outside the checkout. A link stands for itself."""
    path = Path(os.path.normpath(cwd / name))
    if path.is_dir() and not path.is_symlink():
        path = path.resolve()
    else:
        path = path.parent.resolve() / path.name
    if not path.is_relative_to(checkout.root):
        return None
    return "/".join(path.relative_to(checkout.root).parts)


def adoption(checkout: WorkCheckout, work: Work, now: Snapshot, paths: Paths) -> Question:
    contents = [
        (printable(path), checkout.snapshots.trees.find(now.tree, path)) for path in sorted(paths)
    ]
    named = listed((name for name, _ in contents), 50)
    text = (
        f"Make your changes to {named} part of work {work.id} ({work.title}), so that the agent "
        "can commit them?"
    )
    return Question(f"adopt:{digest([work.id, contents])}", text)


def waivable(checkout: WorkCheckout, work: Work, now: Snapshot, *, staged: bool) -> str:
    tree = now.index if staged else evidence.own_tree(checkout, work, now)
    refusals.refuse(evidence.foreign_problem(checkout, work, now, tree))
    return tree


def waiver(checkout: WorkCheckout, work: Work, now: Snapshot, tree: str, reason: str) -> Question:
    if not reason.strip():
        raise GatepostError(
            "no-reason",
            "A waiver needs a reason, for the record.",
            'gatepost work waive "REASON"',
            Exit.USAGE,
        )
    changed = refusals.paths(checkout.changed(now.head, tree)) or "no changed file"
    text = (
        f"Let work {work.id} ({work.title}) commit without passing its checks: {changed}? The "
        f"agent says: {reason}"
    )
    return Question(f"waive:{digest([work.id, tree, reason])}", text)
