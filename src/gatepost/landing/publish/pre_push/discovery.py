"""Finding the pre-push hook that `git push` would run in a checkout of the base."""

import os
from pathlib import Path

from msgspec import Struct

from gatepost.git.config.hooks import configured_commands, is_executable_at
from gatepost.project.clone import Clone

NAME = "pre-push"
PRIVATE = Path(".git/hooks")
_HUSKY_LAUNCHERS = "_"


class Hook(Struct, frozen=True):
    """Where a clone's pre-push hook is."""

    folder: Path  # the hooks directory, relative to a checkout unless it lies outside the clone
    source: Path  # where the user has that directory
    home: Path  # the user's checkout that holds the hook's untracked files
    configured: tuple[str, ...]  # the commands that git's config adds

    @property
    def file(self) -> Path:
        return self.folder / NAME

    @property
    def scripts(self) -> Path:
        """The directory of the scripts that do the work.

        Husky's hooks directory has only launchers for them.
        """
        return self.folder.parent if self.folder.name == _HUSKY_LAUNCHERS else self.folder


def find_hook(clone: Clone, base: str) -> Hook | None:
    """Return the hook, if there is one. Where there has never been one, this starts no process."""
    configured = configured_commands(clone.git, clone.configuration(), NAME)
    # Ignored launchers are often only in the main checkout, where the project was set up.
    homes = [clone.root, *([clone.common.parent] if clone.common.name == ".git" else [])]
    hooks = [_locate(clone, home, configured) for home in dict.fromkeys(homes)]
    for hook in hooks:
        if _has_file(clone, hook, base):
            return hook
    return hooks[0] if configured else None


def _locate(clone: Clone, home: Path, configured: tuple[str, ...]) -> Hook:
    named = dict(clone.configuration()).get("core.hookspath", clone.common / "hooks")
    source = Path(os.path.normpath(home / os.path.expanduser(named)))
    if Path(named).is_absolute() or source.is_relative_to(clone.common):
        source = source.resolve()
    if source.is_relative_to(clone.common):
        return Hook(PRIVATE, source, home, configured)
    for checkout in (home, clone.common.parent):
        if source.is_relative_to(checkout) and (checkout / ".git").exists():
            return Hook(source.relative_to(checkout), source, checkout, configured)
    return Hook(source, source, home, configured)


def _has_file(clone: Clone, hook: Hook, base: str) -> bool:
    on_disk = hook.source / NAME
    if hook.folder == PRIVATE and (target := linked_file(on_disk, hook.home)):
        return is_executable_at(clone.git, base, target) or _is_users_own(
            clone, hook, target, os.X_OK
        )
    if hook.folder == PRIVATE or hook.folder.is_absolute():
        return on_disk.is_file() and os.access(on_disk, os.X_OK)
    if not (
        is_executable_at(clone.git, base, hook.file)
        or _is_users_own(clone, hook, hook.file, os.X_OK)
    ):
        return False
    script = hook.scripts / NAME
    return clone.git.blob(base, str(script)) is not None or _is_users_own(
        clone, hook, script, os.R_OK
    )


def _is_users_own(clone: Clone, hook: Hook, path: Path, access: int) -> bool:
    """Whether the user has a file that git does not track.

    One that it tracks may be the candidate's.
    """
    if not os.access(hook.home / path, access):
        return False
    return not clone.git.at(hook.home).fields(
        "--literal-pathspecs", "ls-files", "-z", "--", str(path)
    )


def linked_file(link: Path, checkout: Path) -> Path | None:
    """The path in a checkout that a symbolic link names, if it names one."""
    if not link.is_symlink():
        return None
    target = Path(os.path.normpath(link.parent / link.readlink()))
    if target.is_relative_to(checkout) and not target.is_relative_to(checkout / ".git"):
        return target.relative_to(checkout)
    return None
