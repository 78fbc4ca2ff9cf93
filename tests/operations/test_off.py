import time
from pathlib import Path

import pytest

from gatepost.core.error import GatepostError
from gatepost.operations.actions.off import off
from gatepost.session.lookup import gate_status
from tests.support.gate import DANGEROUS


@pytest.mark.parametrize(
    ("duration", "seconds"), [("90s", 90), ("1h30m", 5400), ("1.5 Hours", 5400), ("1d", 86400)]
)
def test_off_lasts_as_long_as_it_was_told(repo, duration, seconds):
    before = time.time()
    assert before + seconds <= off(repo.app(), duration).until <= time.time() + seconds + 1


@pytest.mark.parametrize("duration", ["", "30", "-5m", "forever", "2d", "5 months"])
def test_a_duration_that_is_unclear_or_too_long_switches_nothing_off(repo, duration):
    with pytest.raises(GatepostError):
        off(repo.app(), duration)
    assert gate_status(repo.app().places, repo.app().cwd).enforcement == "enforcing"


@pytest.mark.parametrize("content", ["1000", "soon"])
def test_the_gate_is_on_once_the_time_is_up_or_cannot_be_read(agent, repo, content):
    off(repo.app(), "1h")
    assert agent.shell(DANGEROUS).ruling is None
    (Path.home() / ".local/state/gatepost/off").write_text(content)
    assert agent.shell(DANGEROUS).ruling == "ask"
