import sys

import pytest

from gatepost.app import context
from gatepost.context.findings import context_findings
from gatepost.core.calls.event import Ruling
from gatepost.core.error import GatepostError
from gatepost.work.guards.commit import guards_problem
from tests.support.repo import Repo

GUARD = """
def on_commit(root, commit):
    return "No binaries." if (root / "tool.exe").read_text() else None
"""
PACKAGE = {
    "acme-1.dist-info/entry_points.txt": (
        "[console_scripts]\na = b:c\n\n[gatepost.organisation]\nacme = acme_rules\n"
    ),
    "acme_rules/__init__.py": "",
    "acme_rules/gatepost.toml": '[rules]\ndeny = ["cat ledger*"]\n[guards]\nconventional = true\n',
    "acme_rules/guards.py": GUARD,
    "acme_rules/guidance/house.md": "Log no customer's name.",
    "acme_rules/skills/oncall/SKILL.md": "---\ndescription: Page someone\n---\n",
}


@pytest.fixture
def site(tmp_path, monkeypatch):
    folder = tmp_path / "site-packages"
    folder.mkdir()
    monkeypatch.syspath_prepend(folder)
    yield Repo(folder)
    for name in ("acme_rules", "acme_rules.guards"):
        sys.modules.pop(name, None)


def test_its_rules_and_guidance_hold_once_it_is_installed_and_a_project_cannot_undo_a_denial(
    site, repo, agent
):
    repo.git("switch", "-q", "main")
    repo.govern('[rules]\nallow = ["cat *"]\n', {"AGENTS.md": "Use tabs."})
    assert agent.shell("cat ledger.txt").ruling is Ruling.ALLOW
    site.write(PACKAGE)
    assert agent.shell("cat ledger.txt").ruling is Ruling.DENY
    start = agent.other(host="gemini").start().context
    assert start.index("=== acme:guidance/house.md (guidance)\nLog no") < start.index("Use tabs.")
    assert "skill:oncall: Page someone" in start
    assert "acme adds policy" in next(context_findings(context.sources(repo.app()))).message


def test_its_guards_judge_a_commit_and_one_that_fails_passes_nothing(site, repo):
    site.write(PACKAGE)
    repo.govern("")

    def judged(files, message):
        return guards_problem(repo.app().clone, repo.commit(files, message))

    assert judged({"a": "a"}, "fix: a").code == "guard-failed"
    assert judged({"tool.exe": "x"}, "fix: b").message == "acme: No binaries."
    assert judged({"tool.exe": ""}, "fix: c") is None
    assert "Conventional" in judged({"b": "b"}, "Whatever").message


def test_a_package_that_is_gone_is_an_error_and_not_a_lapse(site, repo):
    site.write({name: text for name, text in PACKAGE.items() if "dist-info" in name})
    with pytest.raises(GatepostError, match="`acme_rules`, which is not an installed package"):
        _ = repo.app().policy


def test_a_repository_on_the_path_cannot_pose_as_one(repo, monkeypatch):
    repo.write(PACKAGE)
    monkeypatch.syspath_prepend(repo.path)
    assert repo.app().policy.rules.deny == ()
