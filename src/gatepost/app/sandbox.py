from collections.abc import Iterator

from gatepost.app import App
from gatepost.config import Policy
from gatepost.confinement.rules import Grounds, Guest
from gatepost.confinement.sandbox import Confinement
from gatepost.core.finding import Finding, Health
from gatepost.core.sandbox import Sandbox
from gatepost.git.repository import worktrees

_UNCONFINED = "Agents and checks can write and read whatever you can"


def sandbox(app: App, policy: Policy, guest: Guest | None = None) -> Sandbox:
    clone = app.governed
    repository = (clone.common, clone.root, *(tree.path for tree in worktrees(clone.git))) if clone else ()
    grounds = Grounds(
        env=app.env,
        places=app.places,
        workspace=policy.workspace,
        repository=repository,
        ledger=clone.state if clone else None,
        guest=guest,
    )
    return Confinement(grounds)


def findings(app: App) -> Iterator[Finding]:
    if not app.governed:
        return
    mechanism = sandbox(app, app.policy).mechanism
    if not app.policy.workspace.confine:
        message = f"{_UNCONFINED}, since `[workspace] confine` is false"
        yield Finding("confinement", Health.WARNING, message, "$EDITOR gatepost.toml")
    elif mechanism == "none":
        message = f"{_UNCONFINED}: none of bubblewrap, Landlock and Seatbelt works here"
        yield Finding("confinement", Health.WARNING, message, "sudo apt-get install bubblewrap")
    else:
        yield Finding("confinement", Health.OK, f"Agents and checks are confined by {mechanism}")
