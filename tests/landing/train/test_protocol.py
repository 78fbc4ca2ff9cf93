import re
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.live
MODEL = Path(__file__).parents[3] / "spec/landing.pml"


def verify(folder, *defines):
    for argv in (
        ["spin", *defines, "-a", MODEL],
        ["gcc", "-O1", "-w", "-DSAFETY", "-o", "pan", "pan.c"],
        ["./pan"],
    ):
        done = subprocess.run(argv, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_no_interleaving_breaks_the_protocol(tmp_path):
    report = verify(tmp_path)
    assert "errors: 0" in report, report
    assert not re.search("too small|not completed|out of memory", report), report
    # A model that never got as far as landing would pass too.
    assert re.search(r"unreached in proctype owner\n.*-end-.*\n\s*\(1 of \d+ states\)", report), (
        report
    )


@pytest.mark.parametrize(
    ("removed", "violated"),
    [
        ("FENCE", "called_off|stays_cancelled"),
        ("LATE_CHECK", "stays_cancelled"),
        ("SWAP", "parent"),
        ("BATCH_FENCE", "called_off|stays_cancelled"),
        ("SECOND_CHECK", "checked"),
        ("OWN_REVIEW", "reviewed"),
        ("LEASE", "disturbed"),
    ],
)
def test_the_protocol_fails_without_each_safeguard(tmp_path, removed, violated):
    assert re.search(f"assertion violated .*({violated})", verify(tmp_path, f"-DNO_{removed}"))
