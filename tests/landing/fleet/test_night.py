"""A short night of ordinary mishaps. `benchmarks/night.py` has a long one."""

import pytest

from gatepost.core.goals.history import Remedy
from tests.support.night import REPAIRS, Night

pytestmark = pytest.mark.live


@pytest.mark.timeout(1000)
@pytest.mark.parametrize("nodes", ["", "ab"], ids=["one machine", "a fleet"])
def test_every_goal_that_can_land_does_with_no_command(site, nodes):
    morning = Night(site, count=8, seed=1, nodes=nodes).run()
    assert morning.landed == morning.could_land
    assert len(morning.failed) == 2
    # The process that was killed may have been about to record one answer.
    assert max(morning.writings.values()) <= 1 + REPAIRS + 1
    assert morning.remedies[Remedy.REPAIR] >= 5
    assert morning.refused_calls > 0
    assert morning.not_governed == morning.teammates
    assert len(morning.audit) == len(morning.landed) + len(morning.teammates)
