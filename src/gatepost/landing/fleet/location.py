"""Where a repository's fleet keeps its goals: the database, and the schema in it."""

import os
import re
from collections.abc import Mapping

from gatepost.core.digest import digest
from gatepost.core.error import Exit, GatepostError
from gatepost.project.clone import Clone

VARIABLE = "GATEPOST_DATABASE"
# The host and the path of `scheme://user@host:port/path`, or of `user@host:path`.
_REMOTE_URL = re.compile(r"\w+://(?:[^@/]*@)?([^/:]*)(?::\d+)?/(.*)|(?:[^@/]*@)?([^/:]+):/?(.*)")


def database_url(clone: Clone, env: Mapping[str, str]) -> str:
    """Return the database's address, or nothing if none is set.

    The setting is the address itself, or `$NAME` for a variable that holds the address.
    """
    setting = env.get(VARIABLE) or clone.policy.fleet.database
    if not setting:
        return ""
    variable = setting[1:].strip("{}") if setting.startswith("$") else ""
    url = env.get(variable, "") if variable else setting
    if not url.startswith(("postgres://", "postgresql://")):
        subject = setting if variable else "The database"  # an address may hold a password
        message = f"{subject} is not set to a postgresql:// URL."
        raise GatepostError("bad-config", message, export_command(variable or VARIABLE), Exit.USAGE)
    return url


def export_command(variable: str = VARIABLE) -> str:
    return f"export {variable}=postgresql://HOST/DATABASE"


def schema_name(clone: Clone) -> str:
    """Return the schema that all clones of the repository share."""
    policy = clone.policy
    if policy.fleet.name:
        name = policy.fleet.name
    elif policy.land.remote:
        name = _remote_address(clone, policy.land.remote)
    else:
        name = clone.key
    return f"gatepost_{digest(name)[:16]}"


def _remote_address(clone: Clone, remote: str) -> str:
    """Return a remote's address in a form that is the same for its SSH and HTTPS URLs."""
    url = clone.settings.get(f"remote.{remote}.url", remote).removeprefix("file://")
    found = _REMOTE_URL.fullmatch(url)
    if found is None:
        return os.path.realpath(clone.root / url)
    host_and_path = "/".join(filter(None, found.groups()))
    return host_and_path.lower().rstrip("/").removesuffix(".git")
