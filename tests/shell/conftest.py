import pytest

from tests.support.workstation import Workstation


@pytest.fixture(scope="module")
def workstation(tmp_path_factory):
    return Workstation(tmp_path_factory.mktemp("workstation"))


@pytest.fixture
def own_workstation(tmp_path):
    """For a test that changes it."""
    return Workstation(tmp_path)
