"""`gatepost install`: puts the hooks and the tools into the hosts' settings."""

from typing import Annotated

from msgspec import Struct

from gatepost.actions.switches import Switches
from gatepost.app import App
from gatepost.core.error import GatepostError
from gatepost.core.hosts.names import HOST_NAMES, HostName
from gatepost.hosts.host import Host
from gatepost.hosts.install.checkup import project_at
from gatepost.hosts.install.installation import SettingsChange, SettingsEdit, editing, unmet
from gatepost.hosts.registry import HOSTS
from gatepost.operations import Changes, Who, operation


class Installation(Struct, frozen=True):
    """What was changed for one host, and what the person still has to do."""

    host: str
    changes: tuple[SettingsChange, ...]
    left_to_do: tuple[str, ...]


class Installed(Struct, frozen=True):
    """The hosts that have the action gate now."""

    hosts: tuple[Installation, ...]
    observing: bool


@operation("install", Who.OPERATOR, Changes.MORE, local=True)
def install(
    app: App,
    hosts: Annotated[tuple[HostName, ...], "Without any, every host that is found."] = (),
    *,
    observe: Annotated[bool, "Log what would be stopped, and stop nothing."] = False,
) -> Installed:
    """Put the action gate into your coding agents.

    It adds hooks, an MCP server and a /gatepost command to your user-level settings, and changes nothing else there.
    """
    chosen = [HOSTS[name] for name in dict.fromkeys(hosts)] or [
        host for host in HOSTS.values() if host.is_present(app.env)
    ]
    if not chosen:
        message = (
            f"No host was found on PATH or by its settings folder. Name yours: {', '.join(HOSTS)}."
        )
        raise GatepostError("no-host", message, f"gatepost install {HOST_NAMES[0]}")
    with editing(app.places) as edit:
        done = tuple(_install(app, host, edit) for host in chosen)
    Switches(app.places).install(observe=observe)
    return Installed(done, observe)


def _install(app: App, host: Host, edit: SettingsEdit) -> Installation:
    changes = edit.install(host, app.env)
    silenced = [
        f"`{part.what}` in {part.path} switches the hooks off. `gatepost doctor --repair` "
        "removes it."
        for part in unmet(host.switches(app.env, project_at(app.cwd)))
    ]
    return Installation(
        host.name, changes, tuple(filter(None, (*silenced, host.left_to_do if changes else "")))
    )
