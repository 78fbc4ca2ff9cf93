"""What `doctor` says about confinement."""

from collections.abc import Callable, Iterator, Mapping

from msgspec.structs import replace

from gatepost.config import POLICY_FILE, Policy
from gatepost.config.checks import WorkspaceSettings
from gatepost.confinement.mechanisms.choice import way_to_bubblewrap
from gatepost.confinement.probes import failed_probes
from gatepost.confinement.sandbox import no_mechanism
from gatepost.core.finding import Finding, Health
from gatepost.core.sandbox import Sandbox, lacks_of
from gatepost.core.text import edit_command
from gatepost.system.places import Places

_UNCONFINED = "Agents and checks can write and read whatever you can"


def confinement_findings(
    sandbox_for: Callable[[Policy], Sandbox], policy: Policy, places: Places, env: Mapping[str, str]
) -> Iterator[Finding]:
    """Say which mechanism is in use, and whether probes show that it works."""
    if not policy.workspace.confine:
        message = f"{_UNCONFINED}, since `[workspace] confine` is false"
        yield Finding("confinement", Health.WARNING, message, edit_command(POLICY_FILE))
        return
    # The probes are of the mechanism, and not of what the policy opens on purpose.
    sandbox = sandbox_for(replace(policy, workspace=WorkspaceSettings()))
    mechanism = sandbox.mechanism
    if mechanism == "none":
        problem = no_mechanism(env.get("PATH"))
        yield Finding("confinement", Health.FAULT, problem.message, problem.next)
        return

    failed = failed_probes(sandbox, places, env)
    for probe in failed:
        can = "cannot" if probe.must_work else "can"
        message = f"Under {mechanism}, a confined run {can} {probe.what}. It tried: {probe.command}"
        yield Finding("confinement", Health.FAULT, message, "gatepost init --trial")
    if not failed:
        yield _working(mechanism, env)


def _working(mechanism: str, env: Mapping[str, str]) -> Finding:
    lacks = "; ".join(lacks_of(mechanism))
    if mechanism == "landlock":
        message = (
            f"Agents and checks are confined by Landlock alone, which lacks: {lacks}. Bubblewrap "
            "lacks none of these. Install it, and let it make user namespaces: on Ubuntu 24.04, "
            "by AppArmor's profile bwrap-userns-restrict."
        )
        return Finding("confinement", Health.WARNING, message, way_to_bubblewrap(env.get("PATH")))
    message = f"Agents and checks are confined by {mechanism}, as probes have just shown"
    if lacks:
        message += f". It lacks: {lacks}. For the full mechanism, run Gatepost in a Linux machine"
    return Finding("confinement", Health.OK, message)
