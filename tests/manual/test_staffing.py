import json
import re

import pytest

from tests.support.agent import configure
from tests.support.cli import gatepost, wait_for
from tests.support.manual import Page, blocks
from tests.support.model import Call
from tests.support.staff import SCOUTED, WORKED, Lead

OWN_HELPER = "---\nname: {}\ndescription: One of the user's own\n---\nDo the task.\n"
VERIFIED = '{"summary": "It holds.", "verdict": "pass", "checks": ["read it"]}'


@pytest.mark.live
def test_the_page_on_staffing_can_be_followed(live, repo, home):
    repo.govern('[checks]\ntest = "true"\n', {"app.py": "one\n"})
    host = live("claude")
    gatepost("install", "claude")
    assert (home / ".claude/agents/gatepost-scout.md").exists()
    with Page("docs/staffing.md", repo.path) as page:
        configure("".join(blocks(page.path, "toml")))
        assert page.run("gatepost staffing").stdout.startswith("coordinated")
        delegate_from_the_terminal(page, host, repo)
        for kind in ("db-migrator", "style-reviewer"):
            (home / f".claude/agents/{kind}.md").write_text(OWN_HELPER.format(kind))
        use_own_helpers_and_write_to_a_peer(page, host, repo)


def delegate_from_the_terminal(page, host, repo):
    host.model.script(SCOUTED, when="Where is the total")
    assert "app.py:1: here" in page.run("gatepost delegate scout").stdout
    assert "haiku" in host.model.requests[-1].model

    host.model.script(
        host.shell("gatepost helper ask 'Which way?' > total.py"), WORKED, when="Round the total"
    )
    worker = {"ID": re.search(r"h-\w+", page.run("gatepost delegate worker").stdout)[0]}
    assert re.search(r"scout +done.*\n.*worker +running", page.run("gatepost helper  ").stdout)
    assert "question: Which way?" in page.run("gatepost helper report", worker).stdout
    page.run("gatepost helper answer", worker)
    assert "total.py" in repo.gatepost("helper", "report", worker["ID"], "--wait").stdout
    assert not (repo.path / "total.py").exists()
    page.run("gatepost helper accept", worker)
    assert "Half up" in (repo.path / "total.py").read_text()

    configure(
        "[roles.worker]\ncommand = 'touch kept.py; exec sleep "
        f"600'\n{''.join(blocks(page.path, 'toml'))}"
    )
    endless = repo.gatepost("delegate", "worker", "Go", "--background", "--json").json["id"]
    wait_for((repo.path / "kept.py").exists)
    assert re.search(
        r"worker +stopped.*kept.py",
        page.run("gatepost helper stop", {"ID": endless}).stdout,
        re.DOTALL,
    )


def use_own_helpers_and_write_to_a_peer(page, host, repo):
    target = Lead(repo, "two")
    ends = {"TARGET": "two"}

    def spawn(kind, prompt):
        return Call("Agent", host.spawn(prompt).input | {"subagent_type": kind})

    def link_and_send(request):
        ends["SENDER"] = json.loads(request.body["metadata"]["user_id"])["session_id"][:8]
        assert ends["SENDER"] in page.run("gatepost sessions").stdout
        page.run("gatepost peer link", ends)
        return host.mcp("gatepost", "peer_send", {"target": "two", "text": "The schema has moved."})

    host.model.script(host.write(repo.path / "schema.sql", "new\n"), "Migrated.", when="MIGRATING")
    host.model.script(host.write(repo.path / "style.txt", "new\n"), VERIFIED, when="REVIEWING")
    opening = host.mcp("gatepost", "work_open", {"title": "Migrate"})
    steps = (
        opening,
        spawn("db-migrator", "MIGRATING"),
        spawn("style-reviewer", "REVIEWING"),
        link_and_send,
    )
    ran = host.run(repo.path, *steps)
    assert (repo.path / "schema.sql").exists(), ran.text
    assert not (repo.path / "style.txt").exists()
    assert "A verifier only reads" in host.model.heard
    assert "The schema has moved." in target.news
    assert "No session may write" in page.run("gatepost peer unlink", ends).stdout
