import pytest

from gatepost.operations.setup.examination import role_findings


def tried(repo):
    return {
        finding.subject: (finding.health, finding.message) for finding in role_findings(repo.app())
    }


def test_a_command_is_looked_at_and_not_run(repo, tmp_path):
    policy = f"""[roles]
        implementer = {{ command = "touch {tmp_path}/ran" }}
        planner = {{ command = "./plan.sh now", fallbacks = [{{ command = "echo 'open" }}] }}
        tester = {{ none = true }}"""
    repo.govern(policy)
    found = tried(repo)
    assert found.keys() == {"role implementer", "role planner", "role planner (fallback)"}
    assert found["role planner"] == ("fault", "The command cannot run: ./plan.sh was not found")
    assert found["role implementer"][0] == "ok"
    assert found["role planner (fallback)"][0] == "fault"
    assert not (tmp_path / "ran").exists()


def test_a_model_without_its_key_is_told_which_variable_to_set(repo):
    repo.govern(
        '[roles.reviewer]\nmodel = "openai:m"\nbase_url = "http://127.0.0.1:9"\nkey_env = "HOUSE_KEY"'
    )
    assert [finding.next for finding in role_findings(repo.app())] == ["export HOUSE_KEY=KEY"]


@pytest.mark.live
def test_a_host_is_asked_once_for_all_its_roles_and_a_missing_one_is_a_fault(repo, live, home):
    live("claude")
    repo.govern(
        '[roles]\nplanner.host = "claude"\nreviewer = { host = "claude", fallbacks = [{ host = "pi" }] }'
    )
    found = tried(repo)
    assert "by host claude (claude-" in found["role planner, reviewer"][1]
    assert found["role reviewer (fallback)"] == (
        "fault",
        "The agent (host pi) cannot start: `pi` is not on PATH",
    )
