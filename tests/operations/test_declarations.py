"""The action gate treats Gatepost's own commands and tools as they declare."""

import importlib
import pkgutil

import pytest

from gatepost import operations
from gatepost.core.calls import own_commands
from gatepost.core.calls.gate import SERVER
from gatepost.core.data import load_text
from gatepost.operations import Changes, Who
from gatepost.surfaces.cli.declarations import own_commands_toml


def test_the_gates_table_is_what_the_commands_declare():
    assert load_text(own_commands.FILE).strip() == own_commands_toml().strip()


def test_the_table_of_words_reaches_every_operation():
    for module in pkgutil.walk_packages(operations.__path__, "gatepost.operations."):
        importlib.import_module(module.name)
    assert {operation.name for operation in operations.everything()} == set(operations._declared)


@pytest.mark.parametrize(
    ("mode", "on_a_change"), [("plan", "deny"), ("manual", "ask"), ("auto", "allow")]
)
def test_an_operation_gets_its_declared_answer_by_shell_and_by_mcp(agent, mode, on_a_change):
    agent.start()
    agent.say(f"/gatepost {mode}")
    for operation in operations.everything():
        access = operation.access
        expected = "allow"
        if access.who is Who.OPERATOR:
            expected = "deny"
        elif access.changes is Changes.MORE and not access.only_with:
            expected = on_a_change
        assert agent.shell(f"gatepost {operation.name}").ruling == expected, operation.name
        if operation.tool or access.who is Who.OPERATOR:
            tool = operation.tool or own_commands.identifier(operation.name)
            assert agent.attempt(agent.tool(SERVER, tool)).ruling == expected, tool


@pytest.mark.parametrize(
    ("command", "ruling"),
    [
        ("undo --limit 5", "allow"),
        ("-C . helper --json", "allow"),
        ("goal", "allow"),
        ("goal cancel --help", "allow"),
        ("undo 3", "deny"),
        ("undo --limit 5 -- 3", "deny"),
        ("undo $WHICH", "deny"),
        ("helper --json accept h1", "deny"),
        ("helper $WHAT h1", "deny"),
        ("goal add x --after --help", "deny"),
        ("mcp --call land", "deny"),
    ],
)
def test_plan_mode_tells_a_listing_from_a_change(agent, command, ruling):
    agent.start()
    agent.say("/gatepost plan")
    assert agent.shell(f"gatepost {command}").ruling == ruling


def test_an_operators_flag_is_refused_by_shell_and_by_mcp(agent):
    assert agent.shell("gatepost remember Fact --accept").ruling == "deny"
    assert agent.attempt(agent.tool(SERVER, "remember", text="Fact", accept=True)).ruling == "deny"


@pytest.mark.parametrize(
    "command", ["serve", "relay", "remote", "remote connect", "mcp --operator"]
)
def test_an_agent_starts_no_surface_of_an_operators(agent, command):
    assert "(self-protection: operator)" in agent.shell(f"gatepost {command}").reason
