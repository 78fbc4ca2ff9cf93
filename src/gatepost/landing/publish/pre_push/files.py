"""Putting a hook's own files into a checkout of the candidate: the base's, and the user's untracked ones.

Hooks find both their helpers and the project relative to themselves, so these files have to lie
where they always do.
"""

import os
import re
import shutil
from collections.abc import Collection
from pathlib import Path

from gatepost.checkouts.checkout import Checkout
from gatepost.core.error import GatepostError
from gatepost.landing.publish.pre_push.discovery import NAME, PRIVATE, Hook, linked_file

# The files in which hook managers are told what the hook does, as pathspecs.
_MANAGERS = (
    ":(glob)lefthook*.*",
    ":(glob).lefthook*",
    ":(glob).lefthook*/**",
    ":(glob).config/lefthook*",
    ":(glob).pre-commit-config.y*ml",
    ":(glob).huskyrc*",
    ":(glob)husky.config.*",
    ".overcommit.yml",
    ".git-hooks",
    "prek.toml",
    "hk.pkl",
)
_INTERPRETER = r"(?:\S*/)?(?:exec|env|source|\.|(?:ba|da|z)?sh|python[\d.]*|node|ruby|perl)"
# The first word of each command, or what follows an interpreter. Other words are what the hook
# judges.
_SCRIPT = re.compile(
    rf"""(?:^|[;&|(\n])\s*(?:(?:{_INTERPRETER}|-\S+|\w+=\S*)\s+)*["']?([\w./-]+)"""
)
_TOP = re.compile(r"""["']?\$\(git rev-parse --show-toplevel\)["']?/""")


def restore_hook_files(checkout: Checkout, hook: Hook, base: str, commit: str) -> None:
    """Give the checkout the hook's files as the base and the user have them, in place of the candidate's."""
    paths = [script for command in hook.configured for script in _scripts_in(command)]
    if hook.folder != PRIVATE and not hook.folder.is_absolute():
        paths += [hook.file, hook.scripts / NAME, hook.scripts / f"{NAME}.d"]
        # Any other directory, such as `scripts`, also holds files that the hook is there to judge.
        if re.search("hook|husky", str(hook.scripts), re.IGNORECASE):
            paths.append(hook.scripts)
    _restore(checkout, hook, base, commit, [*_MANAGERS, *(f":(literal){path}" for path in paths)])
    delegates = [f":(literal){path}" for path in _delegates(hook, checkout.path)]
    if delegates:
        _restore(checkout, hook, base, commit, delegates)


def _scripts_in(command: str) -> list[Path]:
    paths = (Path(os.path.normpath(word)) for word in _SCRIPT.findall(_TOP.sub("", command)))
    return [path for path in paths if path.parts and path.parts[0] not in ("/", "..", ".git")]


def _delegates(hook: Hook, checkout: Path) -> list[Path]:
    """Return the file that the hook is a link to, or the scripts named after it that it runs."""
    if hook.folder == PRIVATE:
        file = hook.source / NAME
        target = linked_file(file, hook.home)
    else:
        file = checkout / hook.file
        target = linked_file(file, checkout)
    if target:
        return [target]
    if not file.is_file():
        return []
    scripts = _scripts_in(file.read_text("utf-8-sig", errors="replace"))
    return [script for script in scripts if NAME in script.name]


def _restore(
    checkout: Checkout, hook: Hook, base: str, commit: str, pathspecs: Collection[str]
) -> None:
    """Put back the base's version of the matching files, and add the user's untracked ones."""
    git = checkout.git
    changed = git.fields("diff-tree", "-r", "-z", "--name-only", base, commit, "--", *pathspecs)
    if changed:
        git.run("--literal-pathspecs", "restore", f"--source={base}", "--worktree", "--", *changed)
    tracked = git.fields("ls-files", "-z", f"--with-tree={base}", "--", *pathspecs)
    users_git = checkout.clone.git.at(hook.home)
    for path in users_git.fields("ls-files", "-z", "--others", "--", *pathspecs):
        in_candidate_only = path in changed and git.blob(base, path) is None
        if (path not in tracked or in_candidate_only) and not path.endswith("/"):
            _copy(hook.home / path, checkout.path, path)


def _copy(source: Path, checkout: Path, path: str) -> None:
    copy = checkout / path
    if not copy.parent.resolve().is_relative_to(checkout.resolve()):
        message = (
            f"The pre-push hook needs {path}, but the candidate or its set-up links that out of "
            "the checkout."
        )
        raise GatepostError("push-failed", message, "gatepost status")
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.unlink(missing_ok=True)
    shutil.copy2(source, copy, follow_symlinks=False)


def copy_private_hooks(hook: Hook, checkout: Path) -> None:
    """Copy hooks from the clone's git directory to the checkout's.

    A link into the user's files then names ours.
    """
    if hook.folder != PRIVATE or not hook.source.is_dir():
        return
    for folder, folders, files in os.walk(hook.source):
        for entry in (Path(folder, name) for name in folders + files):
            copy = checkout / PRIVATE / entry.relative_to(hook.source)
            target = linked_file(entry, hook.home)
            if target:
                copy.symlink_to(checkout / target)
            elif entry.is_symlink():
                copy.symlink_to(entry.resolve())
            elif entry.is_dir():
                copy.mkdir()
            else:
                shutil.copy2(entry, copy)
