import pytest

from gatepost.confinement.variables import allowed


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("GITHUB_TOKEN", "x"),
        ("SSH_AUTH_SOCK", "/tmp/agent"),
        ("DATABASE_URL", "postgres://app:pw@localhost/app"),
        ("ANYTHING", "else"),
        ("npm_config__authToken", "x"),
        ("UV_INDEX_HOUSE_PASSWORD", "x"),
        ("POETRY_PYPI_TOKEN_PYPI", "x"),
        ("BUNDLE_GEMS__EXAMPLE__COM", "me:sesame"),
        ("MAVEN_OPTS", "-Drepo.password=x"),
        ("PYTHON_INNOCENT", "ghp_" + "a" * 36),
    ],
)
def test_an_unknown_or_secret_variable_is_withheld_unless_the_policy_names_it(name, value):
    assert allowed({name: value}, ()) == {}
    assert allowed({name: value}, (name[:3] + "*",)) == {name: value}


def test_what_builds_need_is_kept():
    env = {
        "LC_ALL": "C",
        "JAVA_HOME": "/opt/jdk",
        "SSL_CERT_FILE": "/etc/ours.pem",
        "npm_config_registry": "https://npm.example.com/@scope/",
        "GIT_AUTHOR_NAME": "A",
        "GIT_CONFIG_KEY_0": "a.b",
        "GIT_CONFIG_VALUE_0": "c",
    }
    assert allowed(env, ()) == env


@pytest.mark.parametrize("login", ["me:sesame", "sesame", "me:se@same"])
def test_an_index_loses_its_login(login):
    passed = allowed({"PIP_INDEX_URL": f"https://{login}@example.com/simple"}, ())
    assert passed == {"PIP_INDEX_URL": "https://example.com/simple"}


def test_a_credential_among_gits_settings_is_blanked():
    env = {"GIT_CONFIG_KEY_0": "http.extraHeader", "GIT_CONFIG_VALUE_0": "X-Login: sesame"}
    assert allowed(env, ()) == {**env, "GIT_CONFIG_VALUE_0": ""}


def test_a_key_that_a_binding_names_is_withheld_whatever_it_is_called():
    assert allowed({"PYTHON_MODEL": "sesame"}, (), keys=["PYTHON_MODEL"]) == {}
