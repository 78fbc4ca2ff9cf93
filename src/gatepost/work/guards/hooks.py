"""The guards on a repository's own git hooks: that they are installed, and that no command skips them."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from gatepost.core.calls.effect import CommandPart, GitCall
from gatepost.core.error import Problem
from gatepost.git import Git
from gatepost.work.calls.commit_command import read_commit
from gatepost.work.guards.known import HookTool, known

_HOOKS = ("pre-commit", "commit-msg", "pre-push")
_HOOKED = ("am", "cherry-pick", "commit", "merge", "pull", "push", "rebase", "revert")


def skipping_problem(part: CommandPart, variables: Sequence[tuple[str, str]]) -> Problem | None:
    if (
        part.git
        and part.git.subcommand in _HOOKED
        and (word := _skipping_word(part, part.git, variables))
    ):
        message = (
            f"`{word}` skips this repository's git hooks. Run the command without it, and fix "
            "what they report."
        )
        return Problem("skipped-hooks", message, f"git {part.git.subcommand}")
    return None


def _skipping_word(
    part: CommandPart, call: GitCall, variables: Sequence[tuple[str, str]]
) -> str | None:
    commit = read_commit(part)
    for word in sorted(commit.names) if commit else call.arguments:
        # Git takes any unambiguous start of an option's name, and -n means something else to most commands.
        if word in ("--no-veri", "--no-verif", "--no-verify") or (
            word == "-n" and call.subcommand in ("commit", "am")
        ):
            return word
    for setting in (
        *call.settings,
        *(value for name, value in variables if name.startswith("GIT_CONFIG_")),
    ):
        if "core.hookspath" in setting.lower():
            return "core.hooksPath"
    skipping = known().skipping
    return next(
        (
            name
            for name, value in variables
            if name in skipping and re.fullmatch(skipping[name], value)
        ),
        None,
    )


def declared_tools(root: Path) -> dict[str, HookTool]:
    """By the file that declares them."""
    return {
        name: tool for tool in known().hook_tools for name in tool.files if (root / name).exists()
    }


def setup_problem(git: Git) -> Problem | None:
    if not (tools := declared_tools(git.cwd)):
        return None
    folder = git.cwd / git.run("rev-parse", "--git-path", "hooks", hooks=True).text
    hooks = [folder / name for name in _HOOKS if os.access(folder / name, os.X_OK)]
    installed = "\n".join(
        os.path.relpath(hook.resolve(), git.cwd) + hook.read_text("utf-8", "replace")
        for hook in hooks
    )
    # One tool often runs another, so any that is installed will do.
    if any(tool.marker in installed for tool in tools.values()):
        return None
    name, tool = next(iter(tools.items()))
    message = (
        f"This repository declares git hooks in {name}, and they are not installed in this clone."
    )
    return Problem("setup-drift", message, tool.install)
