"""A crash saves its traceback and versions at once, and says where."""

import json
import os
import subprocess
import sys
from importlib.metadata import version

import pytest

from gatepost.actions import pipeline
from gatepost.surfaces.web import replies
from gatepost.system.crash_reports import KEPT, save_report
from gatepost.system.diagnosis import diagnose
from tests.support.cli import PROGRAM, gatepost

SECRET = "correct-horse-battery"
BROKEN_COUNT = f"""
from gatepost.operations.actions import count
def break_down(*_):
    raise RuntimeError("the key {SECRET} broke")
count._counted = break_down
"""


@pytest.fixture
def broken(tmp_path):
    """An environment in which `count` has a bug."""
    (tmp_path / "sitecustomize.py").write_text(BROKEN_COUNT)
    return os.environ | {"PYTHONPATH": str(tmp_path), "SHOP_API_KEY": SECRET}


def reports(home):
    return list((home / ".local/state/gatepost/crashes").iterdir())


def test_a_command_that_crashes_names_its_report(broken, home):
    said = gatepost("count", "--text", "a", env=broken, code=70).stderr
    (report,) = reports(home)
    assert str(report) in said
    for expected in ("in break_down", f"gatepost {version('gatepost')}", "Python 3", "git version"):
        assert expected in report.read_text()


def test_a_tool_that_crashes_names_its_report(broken, home):
    argv = [PROGRAM, "mcp", "--call", "count"]
    answer = subprocess.check_output(argv, input=b'{"text": "a"}', env=broken)
    (report,) = reports(home)
    assert str(report) in json.loads(answer)["text"]


def test_a_decision_that_crashes_is_a_denial_that_names_its_report(agent, home, monkeypatch):
    monkeypatch.setattr(pipeline, "decide", lambda _: 1 / 0)
    reply = agent.shell("ls")
    assert reply.ruling == "deny"
    assert str(reports(home)[0]) in reply.reason


def test_a_request_to_the_api_that_crashes_names_its_report(home):
    reply = replies.failure(ValueError("odd")).response()
    assert reply.status_code == 500
    assert str(reports(home)[0]) in reply.body.decode()


def test_a_crash_shows_and_saves_no_secret(broken, home):
    said = gatepost("count", "--text", "a", env=broken, code=70).stderr
    assert "the key" in said
    assert SECRET not in said + reports(home)[0].read_text()


def test_a_thread_that_crashes_names_its_report(home):
    script = (
        "import threading; from gatepost.system.diagnosis import report_uncaught\n"
        "report_uncaught(); threading.Thread(target=lambda: 1 / 0).start()"
    )
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert str(reports(home)[0]) in ran.stderr


def test_only_the_user_can_read_a_report(home):
    save_report(ValueError("odd"))
    assert reports(home)[0].stat().st_mode & 0o077 == 0


def test_only_the_latest_reports_are_kept(home):
    for number in range(KEPT + 2):
        said = save_report(ValueError(number))
    assert len(reports(home)) == KEPT
    assert os.path.exists(said.rpartition(" are in ")[2])


def test_a_crash_that_repeats_has_one_report(home):
    for _ in range(2):
        save_report(ValueError("again"))
    assert len(reports(home)) == 1


def test_a_report_that_cannot_be_saved_does_not_hide_the_crash(home):
    (home / ".local").write_text("a file")
    problem, _ = diagnose(ValueError("odd"))
    assert "ValueError: odd" in problem.message
    assert "could not be saved" in problem.message
