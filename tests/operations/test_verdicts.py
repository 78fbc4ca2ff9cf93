import tomllib

import pytest

from tests.support.agent import configure
from tests.support.gate import DANGEROUS, UNKNOWN


def test_verdicts_give_the_stage_the_rule_and_the_reason(agent, repo, home):
    configure('[rules]\ndeny = ["pwd"]')
    for command in ("ls", "pwd", "frobnicate \x1b[2J"):
        agent.shell(command)
    shown = repo.gatepost("verdicts", "--why", "--stopped").stdout
    reason = f"A deny rule matches it. The rule is in {home}/.config/gatepost/config.toml."
    assert f"deny   rules            pwd\n    pwd: {reason}\n" in shown
    assert shown.endswith("Today: 3 calls, 1 prompt, 1 refusal.\n")
    assert "routine" not in shown
    assert "\x1b" not in shown
    assert repo.gatepost("verdicts", "--days").stdout.split()[-3:] == ["3", "1", "1"]


def test_a_replay_shows_what_a_changed_policy_would_have_decided(agent, repo):
    for command in ("ls", "ls", "pwd", UNKNOWN, DANGEROUS):
        agent.shell(command)
    assert repo.gatepost("verdicts", "--replay", "--json").json == {"replayed": 5, "changes": []}
    repo.write({"draft.toml": '[rules]\nallow = ["frobnicate *"]\ndeny = ["ls *"]'})
    shown = repo.gatepost("verdicts", "--replay", "--policy", "draft.toml").stdout
    assert "allow -> deny  ls  (2 times)" in shown
    assert f"ask -> allow  {UNKNOWN}" in shown
    assert "3 of 5 calls" in shown
    assert (
        "no file" in repo.gatepost("verdicts", "--replay", "--policy", "absent.toml", code=2).stderr
    )


def test_suggestions_are_the_narrowest_rules_and_save_what_they_say(agent, repo):
    saved = [
        "frobnicate build a",
        "frobnicate build b",
        "ls && frobnicate build c",
        "twiddle -q",
        "twiddle -q",
    ]
    saved += ["wobble left", "wobble right"]
    for command in [
        *saved,
        "frobnicate wipe",
        DANGEROUS,
        DANGEROUS,
        'eval "$A"',
        'eval "$A"',
        "git foo",
        "git bar",
    ]:
        agent.shell(command)
    shown = repo.gatepost("verdicts", "--suggest").stdout
    assert tomllib.loads(shown) == {
        "rules": {"allow": ["frobnicate build *", "twiddle -q", "wobble *"]}
    }
    assert "saved 7 of 14 prompts" in shown
    configure(shown)
    assert {
        change["subject"]
        for change in repo.gatepost("verdicts", "--replay", "--json").json["changes"]
    } == set(saved)
    assert "No safe rule" in repo.gatepost("verdicts", "--suggest").stdout


def test_explain_gives_each_parts_answer(repo):
    explained = repo.gatepost("explain", f"touch made && {DANGEROUS}", "--json").json
    assert explained["ruling"] == "ask"
    assert explained["stage"] == "danger"
    assert explained["rule"] == "history"
    assert [part["decision"]["ruling"] for part in explained["parts"]] == ["allow", "ask"]


def test_explain_decides_in_the_mode_that_it_is_given(repo):
    assert repo.gatepost("explain", "touch made", "--mode", "plan").stdout.startswith(
        "deny  mode: plan\n"
    )


def test_explain_leaves_no_trace(repo):
    repo.gatepost("explain", f"touch made && {DANGEROUS}")
    assert not (repo.path / "made").exists()
    assert repo.gatepost("verdicts", "--json").json["verdicts"] == []


@pytest.mark.parametrize(
    ("words", "command", "mode"),
    [
        ("--json rm -rf /", "rm -rf /", "auto"),
        ("--mode plan du -sh . --json", "du -sh .", "plan"),
        ("git checkout -- a.py --json --mode=manual", "git checkout -- a.py", "manual"),
        ("mkdir --mode 700 a --json", "mkdir --mode 700 a", "auto"),
        ("--json -- gh pr list --json", "gh pr list --json", "auto"),
    ],
)
def test_explain_takes_an_unquoted_commands_options_as_its_words(repo, words, command, mode):
    explained = repo.gatepost("explain", *words.split()).json
    assert explained["command"] == command
    assert explained["mode"] == mode
