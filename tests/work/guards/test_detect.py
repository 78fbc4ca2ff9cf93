from gatepost.config.guards import Guards
from gatepost.work.guards.detect import followed

ALWAYS = {"hooks": True, "secrets": True}


def beyond_the_usual(repo):
    settings = followed(repo.app().git, "main")
    assert ALWAYS.items() <= settings.items()
    return {name: value for name, value in settings.items() if name not in ALWAYS}


def test_a_repository_without_habits_gets_the_guards_on_hooks_and_secrets(repo):
    for subject in ["net: fix a leak", "disk: add a cache", "net: retry"]:
        repo.commit({f"{subject[:3]}.py": "# TODO later\n", ".pre-commit-config.yaml": ""}, subject)
    assert beyond_the_usual(repo) == {}
    assert followed(repo.app().git, "unborn") == ALWAYS


def test_each_habit_switches_on_its_guard(repo):
    for number, subject in enumerate(["feat: one", "fix(io): two", "deps: three"]):
        repo.git("config", "user.email", f"person{number}@example.com")
        source = f"# SPDX-License-Identifier: MIT OR Apache-2.0\r\n# TODO(#{number}) later\r\n"
        repo.commit({f"{number}.py": source}, f"{subject} (#{number})")
    repo.write({".githooks/pre-commit": "#!/bin/sh\n"})
    repo.git("config", "core.hooksPath", ".githooks")
    assert beyond_the_usual(repo) == {
        "conventional": True,
        "types": [*Guards().types, "deps"],
        "protected": ["main"],
        "email": ["*@example.com"],
        "spdx": "MIT OR Apache-2.0",
        "debt": True,
        "drift": True,
    }
