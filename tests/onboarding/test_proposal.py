import json
import os

import pytest

from gatepost.onboarding.proposal import propose

PYTEST = {"tests/test_a.py": "def test_a(): ...\n"}
PROJECT = '[project]\nname = "a"\ndependencies = ["click"]\n'


def package(**scripts):
    return json.dumps({"scripts": scripts, "devDependencies": {"a": "1"}})


@pytest.fixture
def proposed(repo, home):
    """The set-up, then each check, marked if it waits for landing."""

    def proposed(files, programs=(), given=()):
        repo.commit(files)
        for name in programs:
            (home / name).touch(0o755)
        os.environ["PATH"] += f":{home}"
        proposal = propose(repo.app().git, given)
        checks = [
            check.run + " @land" * (check.at == ("land",)) for check in proposal.checks.values()
        ]
        return [proposal.workspace.setup, *checks]

    return proposed


def test_a_folder_that_looks_like_an_option_can_be_entered(proposed):
    assert proposed({"-x/go.mod": ""})[1] == "cd ./-x && go test ./..."


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {
                "pyproject.toml": PROJECT + "[dependency-groups]\ntests = []\n[tool.ruff]",
                "uv.lock": '"pytest" "ruff"',
                **PYTEST,
            },
            [
                "uv sync --frozen --group tests",
                "uv run --frozen --group tests python -m pytest -q",
                "uv run --frozen --group tests ruff check .",
            ],
        ),
        (
            {"pyproject.toml": "", "poetry.lock": '"pytest"', "tests/e2e/test_b.py": "", **PYTEST},
            [
                "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install",
                "poetry run python -m pytest -q --ignore tests/e2e",
                "poetry run python -m pytest -q tests/e2e @land",
            ],
        ),
        (
            {
                "pyproject.toml": PROJECT + "optional-dependencies.test = []",
                "requirements-dev.txt": "",
                **PYTEST,
            },
            [
                "python3 -m venv .venv && .venv/bin/pip install -q -r requirements-dev.txt "
                "-e '.[test]' pytest",
                ".venv/bin/python -m pytest -q @land",
            ],
        ),
        (
            {"src/a.py": "", "pyproject.toml": "not toml", **PYTEST},
            ["", "PYTHONPATH=src:$PYTHONPATH pytest -q"],
        ),
        (
            {
                "package.json": "\ufeff" + package(test="jest", lint="eslint --fix", e2e="x"),
                "package-lock.json": "",
            },
            ["npm ci", "npm test", "npm run e2e @land"],
        ),
        (
            {"package.json": package(test="x"), "pnpm-lock.yaml": ""},
            ["pnpm install --frozen-lockfile", "pnpm test"],
        ),
        ({"package.json": package(test='echo "Error: no test specified" && exit 1')}, [""]),
        ({"Cargo.toml": "[workspace]", "Cargo.lock": ""}, ["", "cargo test --workspace --locked"]),
        (
            {"go.mod": "", "Makefile": "test:\r\nlint:\r\ne2e:\r\nall:\r\n"},
            ["", "go test ./...", "go vet ./...", "make e2e @land"],
        ),
        ({"Makefile": "test := 1\nall: a\ncheck: all\ndeploy:\n"}, ["", "make check"]),
        (
            {
                "CMakeLists.txt": "IF (MY_BUILD_TESTS)\r\n  ENABLE_TESTING()\r\nENDIF()\r\n",
                "test/CMakeLists.txt": "add_test(NAME a COMMAND a)",
            },
            [
                "",
                "cmake -B build -DMY_BUILD_TESTS=ON && cmake --build build"
                " && ctest --test-dir build --output-on-failure --no-tests=error",
            ],
        ),
        (
            {"CMakeLists.txt": "include(CTest)\n# add_test(NAME a COMMAND a)\n"},
            ["", "cmake -B build && cmake --build build"],
        ),
        ({"CMakeLists.txt": "project(a)", "Makefile": "test:\n"}, ["", "make test"]),
        (
            {
                "my web/package.json": package(test="x"),
                "api/go.mod": "",
                "examples/Cargo.toml": "x",
            },
            [
                "(cd 'my web' && npm install --no-package-lock)",
                "cd api && go test ./...",
                "cd api && go vet ./...",
                "cd 'my web' && npm test",
            ],
        ),
    ],
)
def test_checks_and_set_up_follow_from_the_projects_files(proposed, files, expected):
    assert proposed(files, programs=("uv", "poetry")) == expected


@pytest.mark.parametrize(("command", "setup"), [("npx jest", "npm ci"), ("./check.sh", "")])
def test_a_given_check_gets_only_the_set_up_that_it_relies_on(proposed, command, setup):
    files = {"package.json": package(test="x"), "package-lock.json": ""}
    assert proposed(files, given=[command]) == [setup, command]


def test_a_manifest_that_cannot_be_read_is_named(repo):
    repo.commit({"pyproject.toml": "not toml", **PYTEST})
    (complaint,) = propose(repo.app().git, ()).complaints
    assert "pyproject.toml, which cannot be read" in complaint
