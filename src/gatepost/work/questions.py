"""What only the person can agree to. The gate puts it in the host's dialog, and the operation asks for that yes."""

import os
from collections.abc import Iterable
from pathlib import Path

from gatepost import secrets
from gatepost.core.digest import digest
from gatepost.core.error import Exit, GatepostError
from gatepost.core.gate import Question
from gatepost.core.text import listed, printable
from gatepost.work import evidence, refusals
from gatepost.work.depth import Depth
from gatepost.work.records import Review, Work
from gatepost.work.scope import Paths, Reach
from gatepost.work.snapshot import Snapshot
from gatepost.work.workplace import Workplace


def lowering(work: Work, depth: Depth) -> Question:
    text = f"Lower work {work.id} ({work.title}) from {work.depth} to {depth}?"
    return Question(f"depth:{work.id}:{depth}", text)


def adoptable(place: Workplace, work: Work, now: Snapshot, cwd: Path, given: Iterable[str]) -> Paths:
    changed = place.uncommitted(now)
    found: Paths = frozenset()
    for name in given:
        full = Path(os.path.normpath(cwd / name))
        full = full.resolve() if full.is_dir() and not full.is_symlink() else full.parent.resolve() / full.name
        inside = ["/".join(full.relative_to(place.root).parts)] if full.is_relative_to(place.root) else []
        if not (named := Reach(named=tuple(inside)).names(changed)):
            message = f"{name} has no uncommitted change in {place.root}."
            raise GatepostError("nothing-to-adopt", message, refusals.STATUS, Exit.USAGE)
        found |= named
    return found - (work.scope.paths - work.scope.mixed)


def adoption(place: Workplace, work: Work, now: Snapshot, paths: Paths) -> Question:
    contents = [(printable(it), place.snapshots.trees.find(now.tree, it)) for it in sorted(paths)]
    named = listed((name for name, _ in contents), 50)
    text = f"Make your changes to {named} part of work {work.id} ({work.title}), so that the agent can commit them?"
    return Question(f"adopt:{digest([work.id, contents])}", text)


def waivable(place: Workplace, work: Work, now: Snapshot, *, staged: bool) -> str:
    tree = now.index if staged else evidence.candidate(place, work, now)
    refusals.refuse(evidence.on_foreign(place, work, now, tree))
    return tree


def waiver(place: Workplace, work: Work, now: Snapshot, tree: str, reason: str) -> Question:
    changed = refusals.paths(place.changed(now.head, tree)) or "no changed file"
    text = f"Let work {work.id} ({work.title}) commit without passing its checks: {changed}? The agent says: {reason}"
    return Question(f"waive:{digest([work.id, tree, reason])}", text)


def plan(text: str, review: Review | None) -> Question:
    return Question(f"plan:{digest(text)}", f"Accept this plan? A no keeps planning.\n\n{beside(text, review)}")


def beside(text: str, review: Review | None) -> str:
    if review is None:
        return text
    verdict = f" ({review.verdict})" if review.verdict else ""
    return f"{text}\n\nA cold review by {review.by}{verdict}:\n{secrets.redact(review.notes) or 'No remarks.'}"
