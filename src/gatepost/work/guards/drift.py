"""Whether the git hooks that a repository declares are installed in this clone."""

import os
from pathlib import Path

from gatepost.core.error import Problem
from gatepost.git import Git
from gatepost.work.guards.known import Manager, known

_HOOKS = ("pre-commit", "commit-msg", "pre-push")


def declared_managers(root: Path) -> dict[str, Manager]:
    """By the file that declares them."""
    return {name: it for it in known().managers for name in it.files if (root / name).exists()}


def setup_problem(git: Git) -> Problem | None:
    if not (managers := declared_managers(git.cwd)):
        return None
    folder = git.cwd / git.run("rev-parse", "--git-path", "hooks", hooks=True).text
    hooks = [folder / name for name in _HOOKS if os.access(folder / name, os.X_OK)]
    installed = "\n".join(os.path.relpath(it.resolve(), git.cwd) + it.read_text("utf-8", "replace") for it in hooks)
    # One manager often runs another, so any that is installed will do.
    if any(it.marker in installed for it in managers.values()):
        return None
    name, manager = next(iter(managers.items()))
    message = f"This repository declares git hooks in {name}, and they are not installed in this clone."
    return Problem("setup-drift", message, manager.install)
