"""Which login a host gets, by what its own settings say."""

import json
import os

import pytest

from gatepost.agents.host_folder import host_folder
from gatepost.agents.provider import provider_grant, servers_for
from gatepost.confinement.variables import allowed
from gatepost.core.hosts.profile import profile_of
from tests.support.cli import wait_for

KEYS = (
    *("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "FIREWORKS_API_KEY", "HOUSE_KEY", "GITHUB_TOKEN"),
    *(
        "AWS_SECRET_ACCESS_KEY",
        "AZURE_CLIENT_SECRET",
        "GOOGLE_APPLICATION_CREDENTIALS",
        "NPM_TOKEN",
    ),
)
CODEX = """
[model_providers.house]
base_url = "https://models.example.com/v1"
env_key = "HOUSE_KEY"
[mcp_servers.other]
url = "https://other.example.com"
bearer_token_env_var = "NPM_TOKEN"
"""
OPENCODE = """// a comment
{"provider": {"house": {"options": {"apiKey": "{env:HOUSE_KEY}"}}},}"""


def put(home, name, text):
    (home / name).parent.mkdir(parents=True, exist_ok=True)
    (home / name).write_text(text)
    return home / name


def granted(host, model=""):
    env = {**os.environ, **dict.fromkeys(KEYS, "dummy")}
    grant = provider_grant(profile_of(host), env, model)
    return set(KEYS) & set(allowed(env, grant.env)), grant


def claude_with(switch, value="1"):
    return "claude", ".claude/settings.json", json.dumps({"env": {switch: value}})


@pytest.mark.parametrize(
    ("host", "file", "text", "key"),
    [
        (*claude_with("CLAUDE_CODE_USE_BEDROCK"), "AWS_SECRET_ACCESS_KEY"),
        (*claude_with("CLAUDE_CODE_USE_VERTEX"), "GOOGLE_APPLICATION_CREDENTIALS"),
        (*claude_with("CLAUDE_CODE_USE_FOUNDRY"), "AZURE_CLIENT_SECRET"),
        ("codex", ".codex/config.toml", CODEX, "HOUSE_KEY"),
        (
            "gemini",
            ".gemini/settings.json",
            '{"security": {"auth": {"selectedType": "vertex-ai"}}}',
            "GOOGLE_APPLICATION_CREDENTIALS",
        ),
        ("opencode", ".config/opencode/opencode.jsonc", OPENCODE, "HOUSE_KEY"),
        ("pi", ".pi/agent/settings.json", '{"defaultProvider": "github-copilot"}', "GITHUB_TOKEN"),
    ],
)
def test_a_host_gets_the_key_that_its_settings_call_for_and_no_other(home, host, file, text, key):
    before, _ = granted(host)
    put(home, file, text)
    assert granted(host)[0] - before == {key}


def test_by_default_a_host_gets_only_its_own_providers_keys(home):
    put(home, *claude_with("CLAUDE_CODE_USE_BEDROCK", "0")[1:])
    assert granted("claude")[0] == {"ANTHROPIC_API_KEY"}
    assert granted("pi")[0] == {"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "FIREWORKS_API_KEY"}


def test_the_model_of_a_binding_chooses_a_cloud():
    _, grant = granted("opencode", "amazon-bedrock/some-model")
    assert "~/.aws" in grant.readable
    assert "bedrock-runtime.*.amazonaws.com" in grant.network


def test_a_host_reaches_its_providers_address_and_not_its_other_servers(home):
    put(home, ".codex/config.toml", CODEX)
    _, grant = granted("codex")
    assert [entry for entry in grant.network if "example" in entry] == ["models.example.com:443"]


def test_a_refreshed_login_is_passed_on_in_both_directions(home, tmp_path):
    theirs = put(home, ".codex/auth.json", '{"token": 1}')
    with host_folder(profile_of("codex"), os.environ, tmp_path):
        ours = tmp_path / "own/auth.json"
        theirs.write_text('{"token": 2}')
        wait_for(lambda: ours.read_text() == '{"token": 2}')
        ours.write_text('{"token": 3}')
    assert theirs.read_text() == '{"token": 3}'


def test_a_link_in_the_place_of_the_login_is_not_followed(home, tmp_path):
    theirs = put(home, ".codex/auth.json", '{"token": 1}')
    with host_folder(profile_of("codex"), os.environ, tmp_path):
        (tmp_path / "own/auth.json").unlink()
        (tmp_path / "own/auth.json").symlink_to(put(home, "private.json", '{"secret": 1}'))
    assert theirs.read_text() == '{"token": 1}'


@pytest.mark.parametrize(
    "planted", ['{"a": {"key": "!./script"}}', '{"a": {"key": "1"}, "amazon-bedrock": {}}', "{"]
)
def test_only_a_refresh_of_the_login_is_passed_back(home, tmp_path, planted):
    theirs = put(home, ".pi/agent/auth.json", '{"a": {"key": "1"}}')
    with host_folder(profile_of("pi"), os.environ, tmp_path):
        (tmp_path / "own/auth.json").write_text(planted)
    assert theirs.read_text() == '{"a": {"key": "1"}}'


def test_a_binding_reaches_the_provider_whose_variables_it_names():
    env = {"OPENAI_API_KEY": "x", "OPENAI_BASE_URL": "http://localhost:81", "GROQ_API_KEY": "x"}
    servers = servers_for(["OPENAI_*"], env)
    assert {"api.openai.com", "localhost:81"} <= set(servers)
    assert "api.groq.com" not in servers
