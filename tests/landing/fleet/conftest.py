import os

import pytest

from tests.support.landing import LandingRepo


@pytest.fixture
def site(repo, tmp_path, postgres):
    os.environ["FLEET_URL"] = postgres.url
    made = LandingRepo(repo, tmp_path / "scratch")
    yield made
    made.close()
