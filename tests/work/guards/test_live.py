"""The guards and undo in the real hosts, through the installed hooks."""

import pytest

from tests.support.cli import gatepost
from tests.work.guards.test_commit import TOKEN

pytestmark = pytest.mark.live

HEADER = "# SPDX-License-Identifier: MIT\n\n"


def test_guards_refuse_and_fix_and_a_shell_command_is_undone(host, repo):
    repo.govern("[checks]\nfine = 'true'\n[guards]\nspdx = 'MIT'\nconventional = true")
    repo.git("switch", "--quiet", "--create", "topic")
    gatepost("install", host.name)
    ran = host.run(
        repo.path,
        # Codex writes by patches, which are only judged.
        host.write(repo.path / "new.py", HEADER * (host.name == "codex") + "a = 1\n"),
        host.shell("git add -A && git commit --no-verify -m 'feat: skip the hooks'"),
        host.shell("git add -A && git commit -m Unconventional"),
        host.shell("git add -A && git commit -m 'feat: add a module'"),
        host.write(repo.path / "settings.txt", f"{TOKEN}\n"),
        host.shell("git add -A && git commit -m 'feat: leak'"),
        host.shell("echo spoiled > new.py"),
        "Done.",
    )
    assert repo.git("log", "--format=%s", "main..") == "feat: add a module", ran.text
    for refusal in (
        "skips this repository",
        "follows Conventional Commits",
        "settings.txt:1 (GitHub token)",
    ):
        assert refusal in host.model.heard
    latest = repo.gatepost("undo", "--json").json["checkpoints"][0]
    assert latest["call"] == "echo spoiled > new.py"
    assert latest["paths"] == ["new.py"]
    repo.gatepost("undo", latest["id"])
    assert (repo.path / "new.py").read_text() == f"{HEADER}a = 1\n"
