"""What `doctor` says about confinement."""

from collections.abc import Iterator, Mapping

from gatepost.config import POLICY_FILE, Policy
from gatepost.confinement.mechanisms import landlock_mounts
from gatepost.confinement.refusals import way_to_bubblewrap, without_mounts
from gatepost.core.finding import Finding, Health
from gatepost.core.text import edit_command

_UNCONFINED = "Agents and checks can write and read whatever you can"


def confinement_findings(
    mechanism: str, policy: Policy, env: Mapping[str, str]
) -> Iterator[Finding]:
    if not policy.workspace.confine:
        message = f"{_UNCONFINED}, since `[workspace] confine` is false"
        yield Finding("confinement", Health.WARNING, message, edit_command(POLICY_FILE))
    elif mechanism == "none":
        message = f"{_UNCONFINED}: none of bubblewrap, Landlock and Seatbelt works here"
        yield Finding("confinement", Health.WARNING, message, way_to_bubblewrap(env.get("PATH")))
    elif mechanism == "landlock" and not landlock_mounts():
        limits = without_mounts(env.get("PATH"))
        yield Finding("confinement", Health.WARNING, limits.message, limits.next)
    else:
        yield Finding("confinement", Health.OK, f"Agents and checks are confined by {mechanism}")
