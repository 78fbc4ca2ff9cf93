"""Running git among a candidate's files, with the user's filters and merge drivers confined."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from gatepost.core.sandbox import Grant, Sandbox
from gatepost.git import Git
from gatepost.git.config import commands
from gatepost.project.clone import Clone
from gatepost.system import process

# What git and Gatepost keep in a git directory. Names in capitals, such as HEAD, are git's too.
_NOT_A_FILTERS = re.compile(
    r"[A-Z_]+(\..*)?|.*\.(lock|pid|log)|(config|index|sharedindex|fsmonitor|rebase-|packed-refs).*|branches|common"
    r"|commondir|description|gatepost|gitdir|hooks|info|lfs|locked|logs|modules|objects|refs|reftable|remotes|rr-cache"
    r"|sequencer|shallow|worktrees"
)


def confined_git(clone: Clone, checkout: Path, sandbox: Sandbox) -> Git:
    """Return git for a checkout whose files nobody has judged yet."""
    # Should the .git file vanish, git must not go on to reset some repository further up.
    git = Git(checkout, {**clone.git.env, "GIT_CEILING_DIRECTORIES": str(checkout.parent)})
    return git.overriding(partial(_overrides, clone, checkout, sandbox))


@contextmanager
def _overrides(clone: Clone, checkout: Path, sandbox: Sandbox) -> Iterator[dict[str, str]]:
    """Yield the variables for one git command, with the sandbox open for as long as it runs."""
    configuration = clone.configuration()
    env = clone.git.env
    settings = [
        *commands.switched_off(configuration),
        *commands.logins_anchored(configuration, clone.root),
        *commands.drivers_launched(configuration),
    ]
    variables = commands.as_variables(settings, env)
    if not commands.drivers(configuration):
        yield variables
        return
    launcher = process.shell('eval "$(cat <&9)"')
    # A filter may keep its key in the repository's config. Git starts many at once, and they could
    # not share a layer of the caches.
    sandbox = sandbox.granting(Grant(readable=(str(clone.common / "config"),), without_caches=True))
    with sandbox.confine(launcher, env, checkout, writes=True) as start:
        withheld = [f"-u{name}" for name in env if name not in start.env]
        added = [f"{name}={value}" for name, value in start.env.items() if value != env.get(name)]
        yield {**variables, commands.LAUNCHER: shlex.join(["env", *withheld, *added, *start.argv])}


def share_filter_state(clone: Clone, git_directory: Path) -> None:
    """Link what filters keep in the clone's git directory, such as git-crypt's keys, into another one.

    They look for it with `git rev-parse --git-dir`, which names a different directory in each
    worktree.
    """
    if not any(
        key.startswith("filter.") and not key.startswith("filter.lfs.")
        for key, _ in clone.configuration()
    ):
        return
    for entry in clone.common.iterdir():
        link = git_directory / entry.name
        if not _NOT_A_FILTERS.fullmatch(entry.name) and not os.path.lexists(link):
            link.symlink_to(entry)
