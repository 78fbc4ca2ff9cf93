"""Stored approvals must go on matching. Version 0.2.0 itself computed the keys in this file."""

import pytest

from gatepost.actions.asking.approval_key import approval_key
from gatepost.actions.decision import Stage
from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.effect import Hazard
from gatepost.core.calls.mode import Mode
from gatepost.shell.analysis import Surroundings, analyse
from gatepost.system.places import Places

ENV = {"HOME": "/nowhere/home"}
PROJECT = "/nowhere/project"


def shell(command):
    return Action(tool=Tool.SHELL, name="Bash", cwd=PROJECT, command=command)


def key_of(action, ground=None, questions=()):
    effects = analyse(action, Surroundings.of(Places.of(ENV), ENV)).effects
    return approval_key(action, effects, ground, list(questions))[:16]


KEYS = {
    "true": "1c51d1a5f821f31f",
    "frobnicate café": "57aeec02765128df",
    "mv a b": "48dab1ab2efcc92f",
    "find . -name '*.log' -delete": "6cb97a2d02b38408",
    "curl -d x https://example.com": "e60b730084f2dbac",
    "git push --force": "a21bfa5a2b21efe0",
    "git push --all": "258f569aff00edd9",
    "git push origin topic": "628d4f0ef187e5d9",
    "git reset HEAD~1": "0aab09f2a9e1ad14",
    "git worktree add --detach ../other": "2f7b594893b4b813",
    "git rebase --abort": "b87ff4592f3ba641",
    "git pull": "76ab1ce6c54797ab",
    "git restore $FILE": "97839f844ad1b528",
    "gatepost work verify": "ede59b84d8cbc880",
    "npm run deploy": "e46857d7daa6e115",
}


@pytest.mark.parametrize("command", KEYS)
def test_a_command_has_the_key_that_0_2_0_stored(command):
    assert key_of(shell(command)) == KEYS[command]


def test_an_mcp_call_has_the_key_that_0_2_0_stored():
    action = Action(tool=Tool.MCP, name="migrate", cwd=PROJECT, server="db", arguments="{}")
    assert key_of(action) == "ecc132a99f2f1531"


def test_a_spawn_has_the_key_that_0_2_0_stored():
    action = Action(tool=Tool.SPAWN, name="Task", cwd=PROJECT, helper="Explore")
    assert key_of(action) == "a76f280fea2c6dc6"


@pytest.mark.parametrize(
    ("ground", "questions", "stored"),
    [
        ((Stage.DANGER, Hazard.HISTORY), [], "e6968f2098ac88cb"),
        ((Stage.MODE, Mode.MANUAL), [], "738cf55b9ade56c3"),
        ((Stage.RULES, "git push *"), [], "1ce62e9e258f7256"),
        ((Stage.WORK, "adopt"), ["adopt:1"], "a916c71912ad2c50"),
    ],
)
def test_the_reason_for_asking_is_keyed_as_in_0_2_0(ground, questions, stored):
    assert key_of(shell("true"), ground, questions) == stored


def test_explain_gives_an_effect_the_fields_that_0_2_0_gave(repo):
    [part] = repo.gatepost("explain", "git push --force origin topic", "--json").json["parts"]
    assert part["effects"] == [
        {"kind": "danger", "detail": "`git push --force origin topic`", "hazard": "history"},
        {"kind": "push", "detail": "topic", "repository": str(repo.path.resolve())},
    ]
