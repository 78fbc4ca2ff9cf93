import json

import pytest

from tests.support.manual import ROOT, Page, blocks

PAGE = ROOT / "docs/roles.md"


@pytest.mark.live  # the script needs jq
def test_the_reviewers_script_fails_a_todo_and_passes_the_rest(repo):
    with Page("docs/roles.md", repo.path):
        [script] = blocks(PAGE, "sh")
    repo.govern(
        '[checks]\ntest = "true"\n[roles.reviewer]\ncommand = "./review.sh"', {"review.sh": script}
    )
    repo.branch("half", {"a.py": "# TODO\n"})
    repo.branch("whole", {"b.py": "done = True\n"})
    assert "Finish the TODO first" in repo.gatepost("land", "half", "whole", code=1).text
    assert ("a.py" in repo.files()) is False
    assert "b.py" in repo.files()


@pytest.mark.live
def test_the_bindings_have_one_host_write_and_another_review(live, repo):
    claude = live("claude")
    _ = live("codex")
    [roles] = blocks(PAGE, "toml")
    repo.govern(f'[checks]\ntest = "grep -q hello greeting"\n{roles}')
    claude.model.script(
        claude.shell("echo hello > greeting"), "Wrote it.", when="You are the implementer"
    )
    claude.model.script('{"verdict": "pass"}', when="You are the reviewer")
    repo.gatepost("goal", "add", "Add a greeting")
    repo.gatepost("run")
    story = repo.gatepost("goal", "show", "1").stdout
    assert all(
        words in story for words in ("the implementer (host claude", "pass (host codex (gpt-5.5))")
    )
    assert "You are the tester" not in claude.model.heard
    assert '"effort": "high"' in json.dumps(claude.model.requests[-1].body)
