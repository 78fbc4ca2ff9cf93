import json

import pytest

from gatepost.app.agents import agents
from gatepost.core.stop import Stop
from gatepost.work.guards.reflection import LONGEST_DIFF, reflect
from gatepost.work.snapshot import Snapshots
from tests.work.guards.test_commit import TOKEN


def reflected(repo, reader, content="print('debugging')\n"):
    role = f"[roles.reflector]\ncommand = {json.dumps(reader)}" if reader else ""
    repo.govern(f"[guards]\nreflection = true\ntrailer = true\n{role}")
    repo.write({"new.py": content})
    app = repo.app()
    snapshots = Snapshots(app.clone)
    now = snapshots.take()
    readers = agents(app, app.policy)
    return reflect(
        snapshots,
        app.policy,
        readers,
        purpose="Fix the parser",
        base=now.head,
        tree=now.tree,
        stop=Stop(),
    )


def test_the_reader_gets_the_purpose_the_change_and_what_tooling_did_but_no_secret(repo):
    wanted = " && ".join(
        f"grep -q '{words}' \"$GATEPOST_BRIEF\""
        for words in ("Fix the parser", "+key", "Gatepost-Work")
    )
    reader = (
        f"""{wanted} && ! grep -q {TOKEN[:12]} "$GATEPOST_BRIEF" && echo '{{"verdict": "pass"}}'"""
    )
    assert reflected(repo, reader, f"key = '{TOKEN}'\n") is None


def test_an_objection_comes_back_in_the_readers_words(repo):
    assert (
        "Drop the print"
        in reflected(repo, """echo '{"verdict": "fail", "notes": "Drop the print"}'""").message
    )


@pytest.mark.parametrize(
    ("reader", "code"), [("echo fine", "reflection-failed"), (None, "reflection-unbound")]
)
def test_no_verdict_is_no_pass(repo, reader, code):
    assert reflected(repo, reader).code == code


def test_a_change_is_never_passed_on_a_part_of_its_diff(repo):
    problem = reflected(repo, """echo '{"verdict": "pass"}'""", "x\n" * LONGEST_DIFF)
    assert problem.code == "reflection-too-large"
