import os

from gatepost.core.staffing import Role
from gatepost.hosts.install.installation import refresh_definitions, unmet
from gatepost.hosts.registry import HOSTS
from tests.support.cli import gatepost


def test_definitions_follow_the_package_and_never_overwrite_an_edit(home, monkeypatch):
    gatepost("install", "claude")
    scout, worker, verifier = (
        home / f".claude/agents/gatepost-{role}.md" for role in ("scout", "worker", "verifier")
    )
    assert "Edit" in worker.read_text()
    assert "Edit" not in scout.read_text()
    worker.write_text(mine := worker.read_text().replace("sonnet", "opus"))
    verifier.unlink()
    assert unmet(HOSTS["claude"].parts(os.environ)) == []

    monkeypatch.setattr(Role, "brief", lambda *_: "A newer version's words.")
    refresh_definitions(HOSTS.values(), os.environ)
    assert "A newer version's words." in scout.read_text()
    assert worker.read_text() == mine
    assert not verifier.exists()

    gatepost("uninstall")
    assert list(worker.parent.iterdir()) == [worker]
