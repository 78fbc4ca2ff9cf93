from pathlib import PurePosixPath

import pytest

from gatepost.checkouts.private_values import secrets_in


def values(text, path=".env"):
    return {value for _, value in secrets_in(PurePosixPath(path), text)}


@pytest.mark.parametrize(
    ("path", "text", "value"),
    [
        (".env", "export DB_PASSWORD='two wörds'  # note\r\nA=1\r\n", "two wörds"),
        (".env", "SMTP_PASS=hunter2 # note", "hunter2"),
        (".env", "SECRET_KEY=correcthorsebattery", "correcthorsebattery"),
        (".env", "SESSION_SECRET=correcthorsebattery", "correcthorsebattery"),
        (".env", "SECRET_KEY_BASE=abc-123-def", "abc-123-def"),
        (".env", "DATABASE_URL=postgres://app:s3cr3t-pw@localhost:5432/app", "s3cr3t-pw"),
        (".env.local", "ACME=9f8e7d6c5b4a39281706f5e4", "9f8e7d6c5b4a39281706f5e4"),
        (".npmrc", "//registry.example.com/:_authToken=dummy-token-1", "dummy-token-1"),
        ("local.json", '{"db": {"port": 5432, "clientSecret": "dummy-value"}}', "dummy-value"),
        ("database.yml", "db:\n  password: dummy-value\n", "dummy-value"),
        ("config/master.key", "9f8e7d6c5b4a39281706f5e4\n", "9f8e7d6c5b4a39281706f5e4"),
    ],
)
def test_a_secret_is_known_by_its_name_its_place_or_its_look(path, text, value):
    assert values(text, path) == {value}


@pytest.mark.parametrize(
    "line",
    [
        "PORT=543210",
        "NODE_ENV=development",
        "DB_PASSWORD=postgres",
        "API_KEY=your-key-here",
        "API_TOKEN=${OTHER_TOKEN}",
        "TOKEN_TTL=86400000",
        "TOKEN_URL=https://example.com/oauth2/token",
        "SORT_KEY=created_at",
        "PASSWORD_FILE=/run/secrets/db",
        "DATABASE_URL=postgres://postgres:postgres@localhost:5432/app",
        "GIT_SHA=9f8e7d6c5b4a39281706f5e4",
        "NEXT_PUBLIC_KEY=9f8e7d6c5b4a39281706f5e4",
    ],
)
def test_an_ordinary_setting_is_no_secret(line):
    assert values(line) == set()


def test_an_expression_in_source_code_is_no_secret():
    assert values("password = settings.password\n", "local_settings.py") == set()
