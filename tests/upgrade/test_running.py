"""Processes that were started before an upgrade, and are still running after it."""

import os
import shutil
from pathlib import Path

import pytest

import gatepost
from tests.support.cli import gatepost as run

# Fails as a late import of another version's module does, after an installer's write if UPGRADE is
# set.
LATE_IMPORT = """
import os, sys
class Finder:
    def find_spec(name, *_):
        if name == "gatepost.operations.overview.status":
            if os.environ["UPGRADE"]:
                file = sys.modules["gatepost.system.diagnosis"].__file__
                open(file + ".new", "w").close()
                os.replace(file + ".new", file)
            raise ImportError("cannot import name 'renamed'")
sys.meta_path.insert(0, Finder)
"""


@pytest.mark.parametrize(("upgrade", "exit", "code"), [("yes", 1, "upgraded"), ("", 70, "bug")])
def test_a_failure_is_a_bug_unless_the_package_was_replaced_meanwhile(
    tmp_path, upgrade, exit, code
):
    shutil.copytree(Path(gatepost.__file__).parent, tmp_path / "gatepost")
    (tmp_path / "sitecustomize.py").write_text(LATE_IMPORT)
    env = os.environ | {"PYTHONPATH": str(tmp_path), "UPGRADE": upgrade}
    error = run("status", "--json", env=env, code=exit).json["error"]
    assert error["code"] == code
    assert (error["next"] == "gatepost status --json") == bool(upgrade)
