import tempfile
from pathlib import Path

import pytest

from tests.support.world import World


def _world():
    # Not under tmp_path: the temporary folder is scratch space, where anything may be written.
    with tempfile.TemporaryDirectory(prefix=".world-", dir=Path(__file__).parent) as folder:
        yield World(folder)


world = pytest.fixture(_world, scope="module", name="world")
own_world = pytest.fixture(_world, name="own_world")
