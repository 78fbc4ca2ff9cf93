"""A throwaway git directory for a checkout, while a set-up command or a pre-push hook runs in it.

Such commands install hooks, set config and write the index. The clone's git directory is the
user's, and is closed to them. So the checkout's `.git` file gives way to a directory with a copy of
the config, the refs and the index, which borrows the clone's objects. Whatever a command puts there
is hostile to the git that Gatepost runs unconfined, so Gatepost runs none in the checkout from then
until the file is back. After a crash the checkout is made anew.
"""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from gatepost.checkouts.checkout import Checkout
from gatepost.checkouts.drivers import share_filter_state
from gatepost.core.files import remove_tree
from gatepost.core.sandbox import SCRATCH_MARK
from gatepost.git.config import commands
from gatepost.git.gitlinks import named_submodules
from gatepost.git.refs import write_refs
from gatepost.project.checks import Prepared
from gatepost.project.clone import Clone
from gatepost.system import secrets

# These describe the clone's own directory, or may hold a credential.
_NOT_COPIED = re.compile(
    r"core\.(bare|worktree|hookspath|fsmonitor|sparsecheckout.*)|extensions\.(worktreeconfig|refstorage)"
    r"|lfs\.storage|(include|includeif|credential|http)\..*"
)


@contextmanager
def scratch_repository(checkout: Checkout, prepared: Prepared) -> Iterator[Prepared]:
    """Give the checkout a throwaway git directory, and `prepared` a throwaway global config."""
    clone = checkout.clone
    own = checkout.git_directory
    assert own
    directory = checkout.path / ".git"
    link = directory.read_bytes()
    directory.unlink()
    try:
        _fill(directory, clone, own)
        user_config = directory / "user-config"
        originals = _user_configs(prepared.env)
        _write(user_config, [("include.path", path) for path in originals])
        yield replace(prepared, env={**prepared.env, "GIT_CONFIG_GLOBAL": str(user_config)})
    finally:
        remove_tree(directory)
        directory.write_bytes(link)


def history_files(checkout: Checkout) -> list[Path]:
    """Return the files of the throwaway directory that git reads to learn about the commit.

    It reads none of them to set its config, or to say where its hooks are.
    """
    names = ("index", "packed-refs", "objects/info/alternates")
    return [checkout.path / ".git" / name for name in names]


def _fill(directory: Path, clone: Clone, own: Path) -> None:
    for name in ("hooks", "info", "objects/info", "refs/heads"):
        (directory / name).mkdir(parents=True)
    (directory / SCRATCH_MARK).touch()
    (directory / "objects/info/alternates").write_bytes(bytes(clone.common / "objects") + b"\n")
    for file in (own / "index", *own.glob("sharedindex.*")):
        shutil.copy2(file, directory)
    for name in ("shallow", "info/exclude", "info/attributes"):
        if (clone.common / name).exists():
            shutil.copyfile(clone.common / name, directory / name)
    share_filter_state(clone, directory)
    head = f"worktrees/{own.name}/HEAD"
    write_refs(clone.git, directory, head)
    settings = [
        (secrets.without_logins(key), secrets.without_logins(value))
        for key, value in clone.configuration()
        if not _NOT_COPIED.fullmatch(key) and not _holds_credential(key, value)
    ]
    if (own / "modules").exists():
        (directory / "modules").symlink_to(own / "modules")
        # They are checked out already, and `git submodule update` would write to their config all
        # the same.
        settings += [
            (f"submodule.{name}.update", "none") for name in named_submodules(clone.git, head)
        ]
    if _has_shared_hooks(clone):
        settings.append(("core.hookspath", str(directory / "hooks")))
    _write(directory / "config", settings)


def _holds_credential(key: str, value: str) -> bool:
    name = key.rpartition(".")[2]
    if secrets.is_secret_name(name) or name.endswith("pass"):
        return True
    return any(secrets.find(secrets.without_logins(value)))


def _has_shared_hooks(clone: Clone) -> bool:
    """Return whether hooks lie outside the clone, as a global setting has them.

    Leaving such a setting out of the copy would not undo it.
    """
    named = dict(clone.configuration()).get("core.hookspath", "")
    hooks = os.path.normpath(clone.root / os.path.expanduser(named))
    return not Path(hooks).is_relative_to(clone.root)


def _user_configs(env: Mapping[str, str]) -> list[str]:
    """Return the person's files of config. A run finds its copies by its own HOME."""
    if "GIT_CONFIG_GLOBAL" in env:
        return [env["GIT_CONFIG_GLOBAL"]]
    return [f"{env.get('XDG_CONFIG_HOME') or '~/.config'}/git/config", "~/.gitconfig"]


def _write(file: Path, settings: commands.Configuration) -> None:
    file.write_bytes(os.fsencode(commands.as_file(settings)))
