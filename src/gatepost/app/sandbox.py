import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from gatepost.app import App
from gatepost.config import POLICY_FILE, Policy
from gatepost.confinement.lfs import LfsStore
from gatepost.confinement.mechanisms import landlock_mounts
from gatepost.confinement.refusals import way_to_bubblewrap, without_mounts
from gatepost.confinement.rules import HostPaths, RuleSources
from gatepost.confinement.sandbox import Confinement
from gatepost.core.finding import Finding, Health
from gatepost.core.text import edit_command
from gatepost.project.clone import Clone

_UNCONFINED = "Agents and checks can write and read whatever you can"


def sandbox(app: App, policy: Policy, host_paths: HostPaths | None = None) -> Confinement:
    clone = app.initialised_clone
    sources = RuleSources(
        env=app.env,
        places=app.places,
        workspace=policy.workspace,
        repository=partial(_repository, clone) if clone else list,
        ledger=clone.state if clone else None,
        keys=tuple(
            it.key_env
            for role in policy.roles.values()
            for it in (role, *role.fallbacks)
            if it.key_env
        ),
        host_paths=host_paths,
        lfs=LfsStore(clone.common, clone.lfs_store) if clone else None,
    )
    return Confinement(sources)


def _repository(clone: Clone) -> list[Path]:
    """A remote that is a path holds the target's ref too. Any other address names nothing that exists."""
    urls = (
        url
        for key, url in clone.settings.items()
        if key.startswith("remote.") and key.endswith("url")
    )
    paths = (clone.root / os.path.expanduser(url.removeprefix("file://")) for url in urls)
    remotes = (it for path in paths for it in (path, Path(f"{path}.git")))
    return [clone.common, clone.root, *_worktrees(clone.common), *remotes]


def _worktrees(common: Path) -> Iterator[Path]:
    """Read as gitrepository-layout(5) describes them, which is cheap enough to do afresh for every process."""
    if common.name == ".git":
        yield common.parent
    for link in common.glob("worktrees/*/gitdir"):
        with suppress(FileNotFoundError):  # removed since it was listed
            yield (link.parent / os.fsdecode(link.read_bytes()).rstrip("\r\n")).parent


def findings(app: App) -> Iterator[Finding]:
    if not app.initialised_clone:
        return
    mechanism = sandbox(app, app.policy).mechanism
    if not app.policy.workspace.confine:
        message = f"{_UNCONFINED}, since `[workspace] confine` is false"
        yield Finding("confinement", Health.WARNING, message, edit_command(POLICY_FILE))
    elif mechanism == "none":
        message = f"{_UNCONFINED}: none of bubblewrap, Landlock and Seatbelt works here"
        yield Finding(
            "confinement", Health.WARNING, message, way_to_bubblewrap(app.env.get("PATH"))
        )
    elif mechanism == "landlock" and not landlock_mounts():
        limits = without_mounts(app.env.get("PATH"))
        yield Finding("confinement", Health.WARNING, limits.message, limits.next)
    else:
        yield Finding("confinement", Health.OK, f"Agents and checks are confined by {mechanism}")
