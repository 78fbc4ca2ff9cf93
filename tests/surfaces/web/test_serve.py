import json
import signal

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from gatepost.core.goals.goal import Step
from gatepost.surfaces.web.credentials import Use
from tests.support.cli import PROGRAM, gatepost, wait_for
from tests.support.console import AUTHORS, served


def converse(server, *calls):
    """The official client's list of tools, and the result of each call."""

    async def talk():
        async with Client(server) as client:
            tools = {tool.name for tool in (await client.list_tools()).tools}
            return tools, [
                json.loads((await client.call_tool(*call)).content[0].text) for call in calls
            ]

    return anyio.run(talk)


def over_http(site, token):
    bearer = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=120)
    return streamable_http_client(f"{site.origin}/mcp", http_client=bearer)


def test_over_http_an_agent_has_only_its_own_tools(site, repo):
    repo.govern("")
    tools, (added, refused) = converse(
        over_http(site, site.credentials.to(Use.AGENT)),
        ("goal_add", {"text": "Change it"}),
        ("goal_cancel", {"id": "g1"}),
    )
    assert added["step"] == "todo"
    assert refused["error"]["code"] == "usage"
    assert "goal_cancel" not in tools


def test_over_http_an_operator_has_the_controls(site, repo):
    repo.govern("")
    tools, (_, cancelled) = converse(
        over_http(site, site.token),
        ("goal_add", {"text": "Change it"}),
        ("goal_cancel", {"id": "g1"}),
    )
    assert cancelled["step"] == "cancelled"
    assert {"goal_verdict", "asks_allow", "goal_add"} <= tools


@pytest.mark.live
def test_over_stdio_an_operators_client_has_the_controls(repo, home):
    repo.govern("")
    server = StdioServerParameters(
        command=PROGRAM, args=["mcp", "--operator"], cwd=repo.path, env={"HOME": str(home)}
    )
    _, (_, cancelled) = converse(
        server, ("goal_add", {"text": "Change it"}), ("goal_cancel", {"id": "g1"})
    )
    assert cancelled["step"] == "cancelled"


@pytest.mark.live
def test_a_real_host_calls_a_tool_over_http(live, repo):
    claude = live("claude")
    repo.govern("")
    with served(repo.path, "--no-queue") as server:
        bearer = {"Authorization": f"Bearer {server.agent_token}"}
        config = {
            "mcpServers": {
                "queue": {"type": "http", "url": f"{server.origin}/mcp", "headers": bearer}
            }
        }
        options = ("--mcp-config", json.dumps(config), "--allowedTools", "mcp__queue")
        claude.run(
            repo.path,
            claude.mcp("queue", "goal_add", {"text": "From the host"}),
            "Done.",
            options=options,
        )
        assert [goal["title"] for goal in server.call("goal list").json["goals"]] == [
            "From the host"
        ]


@pytest.mark.live
@pytest.mark.one_machine
def test_serve_works_the_queue_and_resumes_what_it_was_stopped_in(landing_repo):
    landing_repo.govern(check=landing_repo.hold("check"), confine=False, more=AUTHORS)
    with served(landing_repo.repo.path) as server:
        server.call("goal add", {"text": "Make a file"})
        landing_repo.reach("check")
        stream = server.events()
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait() == 0
        assert list(stream)
    landing_repo.release("check")
    with served(landing_repo.repo.path) as again:
        assert again.token == server.token
        wait_for(lambda: landing_repo.goal().step is Step.REVIEW)
        taken = gatepost("serve", "--port", again.origin.rpartition(":")[2], code=1)
    assert "made" in landing_repo.files
    assert "gatepost serve --port 0" in taken.stderr


@pytest.mark.live
@pytest.mark.one_machine
def test_a_confined_check_can_neither_read_the_token_nor_start_a_server(landing_repo, home):
    file = home / ".local/state/gatepost/operator.token"
    landing_repo.govern(check=f"cat {file}; {PROGRAM} serve --port 0; false")
    landing_repo.repo.branch("change", {"a": "a"})
    with served(landing_repo.repo.path) as server:
        (failed,) = server.call("land", {"branches": ["change"]}).json["goals"]
    assert server.token in file.read_text()
    assert server.token not in failed["output"]
    assert "cat: " in failed["output"]
    assert "token=" not in failed["output"]


@pytest.mark.live
@pytest.mark.one_machine
def test_schemathesis_finds_the_api_true_to_its_description(site, landing_repo):
    import schemathesis
    from hypothesis import given, settings
    from schemathesis.checks import not_a_server_error
    from schemathesis.specs.openapi import checks

    landing_repo.govern(confine=False)
    site.call("goal add", {"text": "Change it", "backlog": True})
    bearer = {"Authorization": f"Bearer {site.token}"}
    schema = schemathesis.openapi.from_url(f"{site.origin}/api/openapi.json", headers=bearer)
    schema.validate()
    # The others would take what is made up for an address, a path or a task for an agent.
    words = (
        "goal|asks|inbox|board|plans|diff|output|trends|sessions|status|nodes|mode|verdicts/search"
    )
    held = [not_a_server_error, checks.status_code_conformance, checks.response_schema_conformance]
    operations = [
        result.ok()
        for result in schema.include(path_regex=f"^/api/({words})(/|$)").get_all_operations()
    ]
    assert len(operations) > 25
    for operation in operations:
        for mode in schemathesis.GenerationMode:

            @settings(max_examples=4)
            @given(operation.as_strategy(generation_mode=mode))
            def probe(case):
                case.call_and_validate(headers=bearer, checks=held)

            probe()
