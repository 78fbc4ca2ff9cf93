"""Who fills a role that is delegated to."""

from msgspec import convert
from msgspec.structs import replace

from gatepost.config import Policy
from gatepost.config.roles import Binding
from gatepost.core.hosts.names import HOST_NAMES
from gatepost.core.staffing import Role


def binding(policy: Policy, role: Role, host: str) -> Binding | None:
    """The role's own binding as it is written; or else the default, or the session's host, at the role's tier."""
    base = policy.binding(role)
    if role in policy.roles:
        return base
    if base is None or base.person:
        base = convert({"host": host}, Binding) if host in HOST_NAMES else None
    if base is None or base.command:
        return base
    base = replace(base, effort=base.effort or role.can.effort)
    model = "" if base.model else role.can.model_on(base.host or "")
    # The user's plan or provider may not serve the tier's model.
    return (
        replace(base, model=model, fallbacks=(replace(base, fallbacks=()), *base.fallbacks))
        if model
        else base
    )
