"""What can be shown of macOS's behaviour without a Mac: the profile's text, and imitations."""

import os
import re
import sys
from pathlib import Path

import psutil
import pytest

from gatepost.agents.host_folder import host_folder
from gatepost.confinement.mechanisms import seatbelt
from gatepost.confinement.rules import HIDDEN, READ, WRITE
from gatepost.core.hosts.profile import profile_of
from gatepost.system import lineage, process
from tests.support.cli import wait_for


def clauses(paths, closed_network=True):
    profile = seatbelt.command(paths, closed_network=closed_network)[2]
    return re.sub(r"(?m)^;.*\n", "", profile)


def test_the_profile_denies_by_default():
    profile = clauses({"/work": WRITE})
    assert profile.startswith("(version 1)\n(deny default)")
    assert profile.count("(") == profile.count(")")
    assert not re.search("allow default|lsopen|appleevent|job-creation|procargs", profile)


def test_the_profile_reaches_other_machines_only_when_the_network_is_open():
    anywhere = '(allow network-outbound (remote ip "*:*"))'
    assert anywhere not in clauses({})
    assert anywhere in clauses({}, closed_network=False)


def test_a_hidden_path_looks_missing_unless_it_is_on_the_way_to_another():
    profile = clauses({"/home": HIDDEN, "/home/tools": READ, "/home/tools/.npmrc": HIDDEN})
    assert re.findall(r'deny file-read-metadata .*"(P\d)"', profile) == ["P2"]


@pytest.mark.parametrize(("host", "reaches"), [("claude", True), ("codex", False)])
def test_only_a_host_whose_login_is_there_gets_the_keychain(home, tmp_path, host, reaches):
    keychains = home / "Library/Keychains"
    keychains.mkdir(parents=True)
    with host_folder(profile_of(host), os.environ, tmp_path) as grant:
        assert (str(keychains) in grant.writable) is reaches


def test_a_run_gets_user_folders_of_its_own_which_are_then_removed(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(os, "confstr", lambda name: str(tmp_path / str(name)))
    (tmp_path / "65537").mkdir()
    (tmp_path / "65538").mkdir()
    with seatbelt.own_user_folders() as (folders, variables):
        names = {Path(folder).name for folder in folders if os.path.isdir(folder)}
        assert names == {variables["DIRHELPER_USER_DIR_SUFFIX"]}
    assert list(tmp_path.glob("*/*")) == []


def test_without_a_subreaper_a_loud_stray_in_its_own_session_is_ended(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "_subreaper", lambda: None)
    stray = "import os\nos.setsid()\nopen('pid', 'w').write(str(os.getpid()))\nwhile True: print()"
    script = '("$0" -c "$1" &); until [ -s pid ]; do sleep 0.01; done'
    argv = [*process.shell(script), sys.executable, stray]
    outcome = process.run(argv, cwd=tmp_path, env=os.environ, timeout=200)
    assert outcome.succeeded
    pid = int((tmp_path / "pid").read_text())
    wait_for(lambda: not _runs(pid))


def _runs(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_process_keeps_its_key_when_the_clock_is_corrected(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    key = lineage.lineage(os.getpid())[0].key
    uncorrected = psutil.Process.create_time
    monkeypatch.setattr(psutil.Process, "create_time", lambda self: uncorrected(self) + 3)
    assert lineage.is_running(key)
