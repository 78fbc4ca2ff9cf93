"""Running only the tests that failed in a batch, to find the commit at which they begin to fail.

Such a run can show that a goal is bad. It never counts as a pass of the check.
"""

from collections.abc import Collection, Sequence

from msgspec import Struct

from gatepost.core.digest import digest
from gatepost.core.evidence import CheckResult
from gatepost.core.goals.history import Probed
from gatepost.landing.verify.run_checks import CandidateChecks
from gatepost.landing.verify.suite_runs import outcomes_for, selection_of
from gatepost.runners.results import Outcome, file_of, having

# A search takes about five runs, and together they should cost far less than the suite.
_SHARE_OF_SUITE = 20
_FEWEST = 3
_MOST = 50


class Suspects(Struct, frozen=True):
    """Some of the tests that failed in a check."""

    results: tuple[CheckResult, ...]  # of the checks that ran, the failed one last
    tests: tuple[str, ...]

    @property
    def check(self) -> str:
        return self.results[-1].name


def suspects_of(
    checks: CandidateChecks, results: Sequence[CheckResult], explained: Collection[str] = ()
) -> Suspects | None:
    """Return the tests to run alone for the last of `results`, if its runner can do that.

    Those that are `explained` have a culprit already.
    """
    failed = results[-1]
    if failed.tests is None:
        return None
    recognised = checks.suite.recognised(failed.name)
    failing = [test for test in checks.failing_tests(failed) if test not in explained]
    tests = [test for test in failing if "::" in test]
    if not tests and recognised.selects_files:
        tests = failing
    if not tests or not recognised.can_select:
        return None
    most = min(_MOST, max(_FEWEST, failed.tests.total // _SHARE_OF_SUITE))
    return Suspects(tuple(results), tuple(tests[:most]))


def probe(checks: CandidateChecks, commit: str, suspects: Suspects) -> Probed:
    """Run the tests on a commit, unless this occurrence of the goal has, and record which fail.

    A test has failed only if it also fails in each run that `[on_error] rerun` allows.
    """
    context = checks.context
    goal = checks.goal
    key = digest(["probe", goal.number, goal.occurrence, commit, suspects.check, suspects.tests])
    recorded = context.goals.latest(key)
    if recorded and isinstance(recorded.fact, Probed):
        return recorded.fact

    seconds_before = checks.suite.seconds
    *earlier, failed = suspects.results
    known = checks.suite.outcomes(failed) or suspects.tests
    failing = _present(checks, commit, suspects)
    result = None
    for _ in range(1 + context.policy.on_error.rerun):
        if not failing:
            break
        selection = selection_of(failing, known, by_name="::" in failing[0])
        run = checks.suite.run(suspects.check, commit, selection, earlier)
        failing = sorted(having(Outcome.FAILED, outcomes_for(failing, run, known)))
        result = run.result
    probed = Probed(
        commit,
        suspects.check,
        tried=len(suspects.tests),
        failing=tuple(failing),
        failure=result if failing else None,
        seconds=round(checks.suite.seconds - seconds_before, 3),
    )
    context.goals.record(goal, probed, key)
    return probed


def _present(checks: CandidateChecks, commit: str, suspects: Suspects) -> list[str]:
    """Leave out the tests whose file a later goal adds."""
    if not checks.suite.recognised(suspects.check).selects_files:
        return list(suspects.tests)
    git = checks.context.clone.git
    return [
        test
        for test in suspects.tests
        if file_of(test) == "."
        or git.attempt("cat-file", "-e", f"{commit}:{file_of(test)}").code == 0
    ]
