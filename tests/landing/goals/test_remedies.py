"""The choice of remedy, and the findings that a repair is told, from histories alone."""

from hypothesis import given
from hypothesis import strategies as st

from gatepost.config.landing import OnError
from gatepost.core.agent import Verdict
from gatepost.core.error import Downtime, Encounter, Problem
from gatepost.core.goals.goal import Failure, Goal, Step
from gatepost.core.goals.history import Erred, HistoryEntry, Judged, Remedy, Requested
from gatepost.landing.findings import open_findings
from gatepost.landing.goals.remedies import choose_remedy


def failure(code, message="", downtime=None, step=Step.GOVERNANCE):
    return Failure(Problem(code, message, ""), step, downtime=downtime)


def history(*facts, at=0):
    return [HistoryEntry(number, 1, 1, at, fact) for number, fact in enumerate(facts)]


def choose(settings, failed, past=(), now=0):
    goal = Goal(step=failed.step, request="", target="main", authored=True, failure=failed)
    return choose_remedy(settings, goal, past, now)


def verdict(word, by, notes=""):
    judged = Judged("base", "commit", Verdict(word), by)
    return [judged, Erred(failure("review-failed", notes))] if word == "fail" else [judged]


@given(
    st.lists(st.sampled_from(["check-failed", "review-failed", "race", "secret"])),
    st.integers(0, 3),
    st.integers(0, 3),
)
def test_each_remedy_is_used_up_to_its_own_count(codes, repair, rebuild):
    used = []
    for code in codes:
        chosen = choose(OnError(repair=repair, rebuild=rebuild), failure(code), history(*used))
        used += [chosen] if chosen else []
    remedies = [chosen.remedy for chosen in used]
    findings = codes.count("check-failed") + codes.count("review-failed")
    assert remedies.count(Remedy.REPAIR) == min(repair, findings)
    assert remedies.count(Remedy.REBUILD) == min(rebuild, codes.count("race"))


def test_a_new_round_has_its_own_repairs():
    settings = OnError(repair=1)
    used = choose(settings, failure("check-failed"))
    assert choose(settings, failure("check-failed"), history(used, Requested(2, "More")))


def test_a_later_step_has_its_own_wait():
    settings = OnError(wait=60)
    writing = failure("provider-error", downtime=Downtime(), step=Step.IMPLEMENT)
    past = history(choose(settings, writing))
    assert choose(settings, writing, past, now=61) is None
    assert choose(settings, failure("provider-error", downtime=Downtime()), past, now=61)


def test_a_limit_that_outlasts_the_wait_fails_only_the_goal_that_met_it_first():
    chosen = {
        encounter: choose(OnError(wait=60), failure("", downtime=Downtime(61, ("key",), encounter)))
        for encounter in Encounter
    }
    assert chosen.pop(Encounter.FIRST) is None
    assert {held.remedy for held in chosen.values()} == {Remedy.HOLD}


def test_a_models_pass_closes_its_own_findings_and_not_a_persons():
    facts = [
        *verdict("fail", "person", "Use tabs"),
        *verdict("fail", "command", "No test"),
        *verdict("pass", "command"),
        *verdict("fail", "person", "Rename it"),
    ]
    messages = [finding.message for finding in open_findings(history(*facts))]
    assert messages == ["Use tabs", "Rename it"]
