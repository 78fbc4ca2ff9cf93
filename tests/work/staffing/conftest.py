import pytest

from gatepost.core.event import Moment
from tests.support.staff import Lead


@pytest.fixture
def lead(project):
    """A session with work open, whose helpers are stopped when the test ends."""
    lead = Lead(project)
    lead.open()
    yield lead
    lead.hear(Moment.SESSION_END)
