import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.repo import Repo

pytest_plugins = [
    "tests.support.fixtures",
    "tests.support.gate",
    "tests.support.gitea",
    "tests.support.landing",
    "tests.support.postgres",
    "tests.support.work_fixtures",
]

# A shell's background job ignores SIGINT, and so would the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory):
    """Gives every test a scratch HOME, an emptied environment and no global git config."""
    scratch = tmp_path_factory.mktemp("home")
    outside = dict(os.environ)
    os.environ.clear()
    os.environ.update(
        HOME=str(scratch),
        PATH=f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin",
        LANG="C.UTF-8",
        GIT_CONFIG_NOSYSTEM="1",
        NO_GCE_CHECK="true",
        CLOUDSDK_CONFIG=str(scratch / "no-gcloud"),
        PYTEST_CURRENT_TEST=outside.get("PYTEST_CURRENT_TEST", ""),
    )
    yield scratch
    os.environ.clear()
    os.environ.update(outside)


@pytest.fixture
def repo(tmp_path):
    """A repository with one commit on main, in a path with a space and an accent."""
    return Repo.create(tmp_path / "the café")
