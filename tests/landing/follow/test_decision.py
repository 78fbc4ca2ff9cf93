from itertools import product

from gatepost.landing.follow.decision import Action, Situation, Wait, decide
from gatepost.landing.forge.port import Ci, Objection, Rules, Standing, State


def situations(action):
    """Every situation of an open request in which the table chooses the action."""
    flags = ("has_failed", "may_merge", "target_moved", "is_next")
    heads = ("judged", "other")
    objections = ((), (Objection("1", "writer"),))
    found = []
    for head, pushed, ci, rules, objected, queue, *values in product(
        heads, heads, Ci, Rules, objections, *[(False, True)] * 5
    ):
        said = {"head": head, "ci": ci, "rules": rules, "objections": objected, "has_queue": queue}
        standing = Standing(number=1, state=State.OPEN, **said)
        known = dict(zip(flags, values, strict=True))
        seen = Situation(standing=standing, judged="judged", branch_head=pushed, **known)
        if decide(seen) is action:
            found.append(seen)
    assert found
    return found


def test_nothing_is_merged_unless_all_is_well():
    for seen in situations(Action.MERGE):
        standing = seen.standing
        assert (standing.head, seen.branch_head, standing.ci) == ("judged", "judged", Ci.PASSED)
        assert (seen.may_merge, seen.has_failed, standing.objections) == (True, False, ())
        assert standing.rules in (Rules.MET, Rules.OUTDATED)
        assert standing.has_queue or (standing.rules is Rules.MET and not seen.target_moved)


def test_only_the_next_to_merge_is_rebuilt_and_never_with_a_queue():
    for seen in situations(Action.REBUILD):
        assert (seen.may_merge, seen.target_moved, seen.is_next) == (True, True, True)
        assert (seen.standing.ci, seen.standing.has_queue) == (Ci.PASSED, False)
        assert seen.standing.rules in (Rules.MET, Rules.OUTDATED)


def test_a_request_aimed_at_another_branch_is_neither_merged_nor_called_landed():
    def decision(state, is_astray):
        standing = Standing(number=1, state=state, head="a", rules=Rules.MET)
        known = {"judged": "a", "branch_head": "a", "may_merge": True}
        return decide(Situation(standing=standing, is_astray=is_astray, **known))

    assert [decision(State.OPEN, astray) for astray in (False, True)] == [Action.MERGE, Wait.TARGET]
    assert decision(State.MERGED, is_astray=False) is Action.SETTLE
    assert decision(State.MERGED, is_astray=True) is Action.END
