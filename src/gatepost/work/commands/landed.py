"""Completing the work of a branch that has landed."""

from msgspec.structs import replace

from gatepost.git.commits import list_commits
from gatepost.work import evidence, refusals
from gatepost.work.calls import attribution, commit_log
from gatepost.work.checkout import WorkCheckout
from gatepost.work.state.depth import Depth
from gatepost.work.state.lifecycle import WorkState
from gatepost.work.state.records import Work

_LOOK_BACK = 500  # commits


def complete_works(here: WorkCheckout, branch: str, tip: str, by: str, how: str) -> list[str]:
    """Complete each work whose last commit a landed branch holds, and return a note on each.

    Landing has run the checks, so no pass of the work's own is needed.
    """
    commits = list_commits(here.clone.git, f"--max-count={_LOOK_BACK}", tip)
    stamps = set(map(commit_log.stamp_of, commits))
    notes = []
    for work in here.ledger.works.find(finished=False):
        if work.state is not WorkState.ACTIVE or work.depth is Depth.READ_ONLY:
            continue
        last = here.ledger.commits.latest(work=work.id)
        has_landed = last.stamp in stamps if last else work.branch == branch
        if has_landed and not refusals.depth_problem(work) and here.clone_has(work.checkout):
            notes.append(_complete(here.at(work.checkout), work, by, how))
    return notes


def _complete(checkout: WorkCheckout, work: Work, by: str, how: str) -> str:
    ledger = checkout.ledger
    with attribution.settled(checkout, work) as (work, now):
        uncommitted = evidence.own_paths(checkout, work, now)
        if uncommitted:
            return f"Work {work.id} stays open: {refusals.paths(uncommitted)} is not committed."
        if ledger.session(work.session).work == work.id:
            ledger.change_session(work.session, writes="")
        ledger.save(replace(work, state=WorkState.COMPLETED), by, f"made it completed: {how}")
    return f"Work {work.id} ({work.title}) is completed."
