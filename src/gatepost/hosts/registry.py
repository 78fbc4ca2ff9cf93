"""The code for each name in the table of hosts."""

from importlib import import_module

from gatepost.core.hosts.names import GUEST_NAMES, HOST_NAMES
from gatepost.hosts.dialect import Dialect, Guest
from gatepost.hosts.host import Host

HOSTS: dict[str, Host] = {
    name: import_module(f"gatepost.hosts.{name}.hooks").HOST for name in HOST_NAMES
}
_GUESTS: list[Guest] = [import_module(f"gatepost.hosts.{name}.hooks").GUEST for name in GUEST_NAMES]


def sender(host: str, data: bytes) -> Dialect:
    """Return the program that sent an event through a host's hook: that host, or a guest."""
    for guest in _GUESTS:
        if guest.profile.borrows == host and guest.has_sent(data):
            return guest
    return HOSTS[host]
