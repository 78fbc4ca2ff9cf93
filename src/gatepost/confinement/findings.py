"""What `doctor` says about confinement."""

from collections.abc import Iterator, Mapping

from gatepost.config import POLICY_FILE, Policy
from gatepost.confinement.mechanisms.choice import way_to_bubblewrap
from gatepost.confinement.sandbox import no_mechanism
from gatepost.core.finding import Finding, Health
from gatepost.core.sandbox import lacks_of
from gatepost.core.text import edit_command

_UNCONFINED = "Agents and checks can write and read whatever you can"


def confinement_findings(
    mechanism: str, policy: Policy, env: Mapping[str, str]
) -> Iterator[Finding]:
    if not policy.workspace.confine:
        message = f"{_UNCONFINED}, since `[workspace] confine` is false"
        yield Finding("confinement", Health.WARNING, message, edit_command(POLICY_FILE))
    elif mechanism == "none":
        problem = no_mechanism(env.get("PATH"))
        yield Finding("confinement", Health.FAULT, problem.message, problem.next)
    elif mechanism == "landlock":
        message = (
            f"Agents and checks are confined by Landlock alone, which lacks: "
            f"{'; '.join(lacks_of(mechanism))}. Bubblewrap lacks none of these. Install it, and "
            "let it make user namespaces: on Ubuntu 24.04, by AppArmor's profile "
            "bwrap-userns-restrict."
        )
        yield Finding("confinement", Health.WARNING, message, way_to_bubblewrap(env.get("PATH")))
    else:
        yield Finding("confinement", Health.OK, f"Agents and checks are confined by {mechanism}")
