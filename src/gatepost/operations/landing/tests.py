"""`gatepost tests`: the flaky tests, and the slowest."""

from typing import Annotated

from msgspec import Struct

from gatepost.app import App
from gatepost.app.goals import goals
from gatepost.core.goals.goal import goal_id
from gatepost.core.goals.history import Checked, Flaked
from gatepost.ledger.clone.goals import Goals
from gatepost.operations import Changes, Range, Who, operation

_FLAKES_READ = 10_000
_RESULTS_READ = 100


class FlakyTest(Struct):
    """A test that both passed and failed on one tree."""

    check: str
    test: str  # empty for a check without results for each test
    times: int
    goal: str  # the latest in which it did, and
    at: float  # when
    only_alone: bool  # it has passed only when run alone, so another test may pollute it


class SlowTest(Struct, frozen=True):
    """A test, and how long it took in its check's latest run."""

    check: str
    test: str
    seconds: float


class SuiteHealth(Struct, frozen=True):
    """The tests that cost the most time and attention."""

    flaky: list[FlakyTest]  # the most frequent first
    slowest: list[SlowTest]


@operation("tests", Who.ANYONE, Changes.NOTHING)
def tests(
    app: App, *, limit: Annotated[int, "How many of each.", Range(1, 1000)] = 20
) -> SuiteHealth:
    """List the tests that were flaky in landings, and the slowest."""
    ledger = goals(app)
    return SuiteHealth(_flaky(ledger)[:limit], _slowest(ledger)[:limit])


def _flaky(ledger: Goals) -> list[FlakyTest]:
    found: dict[tuple[str, str], FlakyTest] = {}
    counted = set()
    for entry in ledger.latest_of_kind(Flaked, _FLAKES_READ):
        fact = entry.fact
        assert isinstance(fact, Flaked)
        for test in fact.tests.ids or ("",):
            first = FlakyTest(fact.check, test, 0, goal_id(entry.goal), entry.at, only_alone=True)
            flaky = found.setdefault((fact.check, test), first)
            flaky.only_alone &= fact.alone
            if (fact.check, test, fact.tree) not in counted:
                counted.add((fact.check, test, fact.tree))
                flaky.times += 1
    return sorted(found.values(), key=lambda flaky: -flaky.times)


def _slowest(ledger: Goals) -> list[SlowTest]:
    latest: dict[str, list[SlowTest]] = {}
    for entry in ledger.latest_of_kind(Checked, _RESULTS_READ):
        fact = entry.fact
        assert isinstance(fact, Checked)
        result = fact.result
        if result.tests and result.tests.is_usable and not fact.of_base:
            timed = [SlowTest(result.name, test.id, test.seconds) for test in result.tests.slowest]
            latest.setdefault(result.name, timed)
    slowest = [test for timed in latest.values() for test in timed]
    return sorted(slowest, key=lambda test: -test.seconds)
