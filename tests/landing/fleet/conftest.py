import os

import pytest

from tests.support.landing import Yard


@pytest.fixture
def site(repo, tmp_path, postgres):
    os.environ["FLEET_URL"] = postgres.url
    made = Yard(repo, tmp_path / "scratch")
    yield made
    made.close()
