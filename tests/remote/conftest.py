import pytest

from tests.support.relay import Programs


@pytest.fixture
def programs():
    with Programs() as running:
        yield running


@pytest.fixture
def laptop(tmp_path):
    """The HOME of another machine."""
    (home := tmp_path / "laptop").mkdir()
    return home
