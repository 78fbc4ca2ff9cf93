"""Asking git about hooks."""

from pathlib import Path

from gatepost.git import Git
from gatepost.git.config.commands import Configuration
from gatepost.git.entries import EXECUTABLE, SYMLINK, tree_entries


def configured_commands(git: Git, configuration: Configuration, event: str) -> tuple[str, ...]:
    """Return the commands that the config has for an event.

    Git before 2.54 ignores them, and has no `hook list`.
    """
    if not any(key.startswith("hook.") and value == event for key, value in configuration):
        return ()
    names = git.attempt("hook", "list", event, hooks=True).lines
    keys = [f"hook.{name}.command" for name in names]
    settings = dict(configuration)
    return tuple(settings[key] for key in keys if key in settings)


def is_executable_at(git: Git, commit: str, path: Path) -> bool:
    """Return whether a commit has an executable file at a path, or a link that may lead to one."""
    entries = tree_entries(git, commit, "--", f":(literal){path}")
    return any(entry.mode in (EXECUTABLE, SYMLINK) for entry in entries.values())
