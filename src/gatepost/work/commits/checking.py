"""Having the checks run for a commit, in a process of their own that outlasts it."""

from collections.abc import Mapping

from gatepost.core.error import Problem
from gatepost.work import evidence
from gatepost.work.checkout import WorkCheckout
from gatepost.work.commands import results
from gatepost.work.commands.background import VERIFY, BackgroundJob
from gatepost.work.state.records import Verification, Work

COMMIT_AGAIN = "the same `git commit` again"
STILL_RUNNING = Problem(
    "running",
    "The checks are still running in the background. Change nothing, and do not run them "
    "yourself: the next commit waits for them.",
    COMMIT_AGAIN,
)


def checks_problem(
    checkout: WorkCheckout, work: Work, tree: str, env: Mapping[str, str], seconds: float
) -> Problem | None:
    """Verify a tree, or join the run that does, and return why it has no pass in that time."""

    def latest() -> Verification | None:
        found = checkout.ledger.verifications.latest(work=work.id)
        if found and (found.tree, found.definitions) == (tree, definitions):
            return found
        return None

    definitions = evidence.definitions(checkout.policy)
    job = BackgroundJob(checkout, VERIFY, work.id, tree)
    ended = job.join(env, seconds, lambda: latest() is not None)
    verification = latest() if ended else None
    if verification is None:
        return STILL_RUNNING
    if verification.problem is None:
        return None
    message = "\n\n".join([verification.problem.message, *results.failures(verification)])
    return Problem(verification.problem.code, message, f"put that right, then {COMMIT_AGAIN}")


def wait_for_checks(checkout: WorkCheckout, work: Work, seconds: float) -> None:
    """Wait for the checks that an earlier commit left running, if there are any."""
    BackgroundJob(checkout, VERIFY, work.id).wait(seconds)
