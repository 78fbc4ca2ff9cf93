import pytest

from gatepost.confinement.variables import without_credentials


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("GITHUB_TOKEN", "x"),
        ("AWS_SECRET_ACCESS_KEY", "x"),
        ("AWS_ACCESS_KEY_ID", "x"),
        ("PGPASSWORD", "x"),
        ("npm_config__authToken", "x"),
        ("SSH_AUTH_SOCK", "/tmp/agent"),
        ("DATABASE_URL", "postgres://app:pw@db.example.com/app"),
        ("INNOCENT", "ghp_" + "a" * 36),
    ],
)
def test_a_credential_is_withheld_unless_the_policy_names_it(name, value):
    assert without_credentials({name: value}, (), None) == {}
    assert without_credentials({name: value}, (name[:3] + "*",), None) == {name: value}


def test_what_builds_need_is_kept():
    env = {
        "TOKENIZERS_PARALLELISM": "false",
        "MAX_THINKING_TOKENS": "1",
        "GIT_AUTHOR_NAME": "A",
        "GIT_CONFIG_KEY_0": "a.b",
        "DATABASE_URL": "postgres://app:pw@localhost:5432/test",
        "https_proxy": "http://me:pw@proxy.example.com",
    }
    assert without_credentials(env, (), None) == env


def test_a_host_gets_its_own_login_and_no_other():
    env = {"ANTHROPIC_API_KEY": "x", "OPENAI_API_KEY": "x", "AWS_SECRET_ACCESS_KEY": "x"}
    assert list(without_credentials(env, (), "claude")) == ["ANTHROPIC_API_KEY"]
    assert "AWS_SECRET_ACCESS_KEY" in without_credentials(
        env | {"CLAUDE_CODE_USE_BEDROCK": "1"}, (), "claude"
    )
