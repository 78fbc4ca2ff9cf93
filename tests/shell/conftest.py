import pytest

from tests.support.world import World


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return World(tmp_path_factory.mktemp("world"))


@pytest.fixture
def own_world(tmp_path):
    """For a test that changes it."""
    return World(tmp_path)
