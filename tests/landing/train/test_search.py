"""The search for a culprit, against a simulated suite."""

import random
from collections import Counter
from dataclasses import dataclass, field

import pytest

from gatepost.landing.train import search, stack
from gatepost.landing.train.search import Culprit, Finding, Good, Known, Probe

BASE = "base"


@dataclass
class Suite:
    """Each test fails on a tree that has all of its `causes`, unless the tree has its `mend`."""

    causes: dict[str, set]
    mends: dict[str, object] = field(default_factory=dict)
    polluted: set = field(default_factory=set)  # tests that pass alone
    flakiness: float = 0
    has_results: bool = True
    seed: int = 0

    def __post_init__(self):
        self.random = random.Random(self.seed)
        self.runs = Counter()
        self.passed_whole = set()
        self.failed = set()

    def broken(self, tree):
        return {
            test
            for test, causes in self.causes.items()
            if causes <= {BASE, *tree} and self.mends.get(test) not in tree
        }

    def run(self, tree, only=None):
        self.runs["whole" if only is None else "quick"] += 1
        failing = self.broken(tree)
        if self.random.random() < self.flakiness:
            failing.add("flaky")
        if only is not None:
            failing &= only - self.polluted
        if failing:
            self.failed.add(tree)
        elif only is None:
            self.passed_whole.add(tree)
        return failing


def search_batch(suite, landed, batch, jobs):
    """Probe one batch until there is a conclusion."""
    whole = [Finding.UNKNOWN] * (len(batch) + 1)
    quick = tests = None
    while True:
        found = search.conclusion(Known(whole, quick))
        if isinstance(found, Good) and found.prefix < len(batch):
            landed += batch[: found.prefix]
            del batch[: found.prefix], whole[: found.prefix]
            quick = None
            continue
        if found:
            return found
        probes = search.next_probes(Known(whole, quick), jobs)
        assert 0 < len(probes) <= jobs
        for probe in probes:
            findings = quick if probe.quick else whole
            assert findings[probe.prefix] is Finding.UNKNOWN
            failing = suite.run((*landed, *batch[: probe.prefix]), tests if probe.quick else None)
            findings[probe.prefix] = Finding.FAILED if failing else Finding.PASSED
            if failing and suite.has_results and probe == Probe(len(batch)):
                tests = failing
                quick = [Finding.UNKNOWN] * len(whole)


def land(suite, goals, jobs=1):
    """Return the goals that land, and for each of the others the tree on which it was blamed."""
    landed = []
    blamed = {}
    batch = list(goals)
    while batch:
        found = search_batch(suite, landed, batch, jobs)
        if isinstance(found, Culprit):
            tree = (*landed, *batch[: found.prefix])
            blamed[batch.pop(found.prefix - 1)] = tree
        else:
            landed += batch
            batch = []
    return landed, blamed


def random_suite(seed):
    chance = random.Random(seed)
    goals = range(1, chance.randint(1, 12) + 1)
    causes = {
        f"test_{number}": set(chance.choices([BASE, *goals, *goals], k=chance.choice([1, 1, 2])))
        for number in range(chance.randint(0, 3))
    }
    suite = Suite(
        causes,
        mends={test: chance.choice(goals) for test in causes if chance.random() < 0.3},
        polluted={test for test in causes if chance.random() < 0.2},
        flakiness=chance.choice([0, 0, 0.3]),
        has_results=chance.random() < 0.7,
        seed=seed,
    )
    return suite, goals, chance.choice([1, 1, 3, 8])


def test_only_a_whole_pass_lands_and_only_a_failure_on_its_own_commit_blames_a_goal():
    for seed in range(3000):
        suite, goals, jobs = random_suite(seed)
        landed, blamed = land(suite, goals, jobs)
        assert sorted([*landed, *blamed]) == list(goals), seed
        assert not landed or tuple(landed) in suite.passed_whole, seed
        assert not suite.broken(landed) or not landed, seed
        for goal, tree in blamed.items():
            assert tree[-1] == goal, seed
            assert tree in suite.failed, seed
            if not suite.flakiness and not suite.broken(()):
                assert any(goal in causes for causes in suite.causes.values()) or suite.mends, seed


def test_good_goals_cost_one_run():
    suite = Suite({})
    assert land(suite, range(8)) == (list(range(8)), {})
    assert suite.runs == {"whole": 1}


@pytest.mark.parametrize("bad", range(8))
def test_one_bad_goal_of_eight_costs_two_whole_runs_or_five_without_results(bad):
    with_results = Suite({"test": {bad}})
    without = Suite({"test": {bad}}, has_results=False)
    assert list(land(with_results, range(8))[1]) == list(land(without, range(8))[1]) == [bad]
    assert with_results.runs["whole"] == 2
    assert with_results.runs["quick"] <= 4
    assert without.runs["whole"] <= 5


@pytest.mark.parametrize("has_results", [True, False])
@pytest.mark.parametrize(
    ("suite", "culprits"),
    [
        ({"causes": {"one": {2}, "two": {5}}}, [2, 5]),
        ({"causes": {"together": {2, 5}}}, [5]),
        ({"causes": {"mended": {2}}, "mends": {"mended": 5}}, []),
        ({"causes": {"red": {BASE}}}, list(range(8))),
        ({"causes": {"red": {BASE}}, "mends": {"red": 5}}, []),
        ({"causes": {"polluted": {3}}, "polluted": {"polluted"}}, [3]),
    ],
    ids=["two bad", "bad together", "mended", "red base", "red base mended", "passes alone"],
)
def test_the_right_goals_are_blamed(suite, culprits, has_results):
    assert sorted(land(Suite(**suite, has_results=has_results), range(8))[1]) == culprits


def test_spare_jobs_probe_prefixes_that_are_evenly_spread():
    whole = [Finding.UNKNOWN] * 8 + [Finding.FAILED]
    assert search.next_probes(Known(whole), 3) == [Probe(2), Probe(4), Probe(6)]


def test_a_batch_shrinks_only_when_refusals_are_common():
    sizes = [stack.batch_size(8, [True] * bad + [False] * (16 - bad)) for bad in (0, 2, 4, 8, 16)]
    assert sizes == [8, 8, 6, 3, 1]
    assert stack.batch_size(8, [True]) == 8
