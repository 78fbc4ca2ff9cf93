import pytest

from gatepost.core.calls.event import EventKind
from tests.support.staff import Lead


@pytest.fixture
def lead(project):
    """A session with work open, whose helpers are stopped when the test ends."""
    lead = Lead(project)
    lead.open()
    yield lead
    lead.evaluate(EventKind.SESSION_END)
