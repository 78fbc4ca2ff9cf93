import json

import pytest

from gatepost.landing.attest.keys import PublicKey
from tests.support.manual import Page

POLICY = '[checks]\ntest = "test ! -e bad"\n[roles.reviewer]\nnone = true\n'


@pytest.mark.live  # a command needs jq
def test_the_page_on_the_audit_can_be_followed(repo):
    repo.write({"gatepost.toml": POLICY})
    repo.gatepost("init")
    repo.git("add", "--all")
    repo.git("commit", "--message", "Add the policy")
    repo.git("tag", "v1.0")
    landed = repo.branch("feature", {"a": "1"})
    repo.gatepost("land", "feature")
    other = {"ssh-ed25519 AAAA…": PublicKey(bytes(32)).line}

    with Page("docs/audit.md", repo.path) as page:
        assert "1 governed" in page.run("gatepost audit").stdout
        assert json.loads(page.run("git cat-file").stdout)["predicate"]["commit"] == landed
        assert "trusts this key" in page.run("gatepost key").stdout
        for goal, (command, keys) in enumerate(
            [("gatepost key add", 2), ("gatepost key remove", 1)], 2
        ):
            assert f"gatepost goal verdict g{goal} pass" in page.run(command, other, code=3).text
            repo.gatepost("goal", "verdict", f"g{goal}", "pass")
            assert len(repo.gatepost("key", "--json").json["listed"]) == keys
        assert "3 governed" in page.run("gatepost audit v1.0..main").stdout
