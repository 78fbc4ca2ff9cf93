"""The `Host` of each name in the table of hosts."""

from importlib import import_module

from gatepost.core.hosts.names import HOST_NAMES
from gatepost.hosts.host import Host

HOSTS: dict[str, Host] = {
    name: import_module(f"gatepost.hosts.{name}.hooks").HOST for name in HOST_NAMES
}
