"""Asking git about hooks."""

from pathlib import Path

from gatepost.git import Git
from gatepost.git.commands import Configuration


def configured_commands(git: Git, configuration: Configuration, event: str) -> tuple[str, ...]:
    """The commands that the config has for an event. Git before 2.54 ignores them, and has no `hook list`."""
    if not any(key.startswith("hook.") and value == event for key, value in configuration):
        return ()
    names = git.attempt("hook", "list", event, hooks=True).text.splitlines()
    settings = dict(configuration)
    return tuple(settings[key] for name in names if (key := f"hook.{name}.command") in settings)


def is_executable_at(git: Git, commit: str, path: Path) -> bool:
    """Whether a commit has an executable file at a path, or a link, which may lead to one."""
    entry = git.text("--literal-pathspecs", "ls-tree", commit, "--", str(path))
    return entry.startswith(("100755", "120000"))
