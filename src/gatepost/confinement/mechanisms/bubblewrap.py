"""The full mechanism: bubblewrap's mounts, in a network namespace."""

import os
from collections.abc import Iterator, Mapping
from functools import cache
from glob import glob

from msgspec import Struct

from gatepost.confinement.mechanisms import Start, launcher
from gatepost.confinement.rules import HIDDEN, PRIVATE, Access, Network, Rules, rule_for

# What root needs to own, unpack and serve files. With the rest it could undo the mounts or enter
# another process.
_ROOT_KEEPS = (
    *("CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL"),
    *("NET_BIND_SERVICE", "SETFCAP", "SETGID", "SETUID"),
)
_DEVICES = ("/dev/dri", "/dev/dxg", "/dev/kfd", "/dev/kvm", "/dev/nvidia*")
_HANDOVER_INSIDE = "/dev/gatepost"


class Bubblewrap(Struct, frozen=True):
    """Process ids stay the machine's own: a run is told from an operator by its ancestors."""

    program: str
    # Most systems' bubblewrap is too old to mount an overlay, so our launcher does that first.
    # Some systems let only bubblewrap make namespaces, and then the launcher runs inside it.
    overlays: bool
    name = "bubblewrap"
    mounts = True

    def start(self, rules: Rules, env: Mapping[str, str]) -> Start:
        bubblewrap = [self.program, "--unshare-ipc", *_capabilities(), *_mounts(rules)]
        sealed = _sealed(rules)
        network = rules.network
        if self.overlays:
            steps = ["--enter", *_overlays(rules)]
            if network:
                steps += ["--own-network", *_listening(network, network.handover)]
            return [*launcher("namespace"), *steps, "--", *bubblewrap, *sealed, "--"], env
        if network is None:
            return [*bubblewrap, *sealed, "--"], env
        bubblewrap += ["--unshare-net", "--ro-bind", network.handover, _HANDOVER_INSIDE]
        inside = [*launcher("namespace"), *_listening(network, _HANDOVER_INSIDE)]
        return [*bubblewrap, *sealed, "--", *inside, "--"], env


def _capabilities() -> list[str]:
    if os.getuid():
        return []
    kept = [word for name in _ROOT_KEEPS for word in ("--cap-add", f"CAP_{name}")]
    return ["--cap-drop", "ALL", *kept]


def _mounts(rules: Rules) -> Iterator[str]:
    of_the_kernel = ["--dev", "/dev", "--bind", "/proc", "/proc"]
    for device in _devices():
        of_the_kernel += ["--dev-bind-try", device, device]
    if "/" not in rules.paths:
        yield from of_the_kernel
    for path, rule in rules.paths.items():
        source = rule.source or path
        if rule.access is Access.READ:
            yield from ("--ro-bind-try", source, path)
        elif rule.access is Access.WRITE:
            yield from (
                "--dev-bind-try" if path.startswith("/dev/") else "--bind-try",
                source,
                path,
            )
        elif path in ("/tmp", "/var/tmp"):
            yield from ("--perms", "1777", "--tmpfs", path)
        elif os.path.isdir(path):
            yield from ("--tmpfs", path)
        else:
            yield from ("--dev-bind", os.devnull, path)
        if path == "/":
            yield from of_the_kernel
    for path, target in rules.links.items():
        if rule_for(path, rules.paths) in (HIDDEN, PRIVATE) and not _is_of_the_kernel(path):
            yield from ("--symlink", target, path)


def _is_of_the_kernel(path: str) -> bool:
    return path.startswith(("/dev/", "/proc/"))


def _sealed(rules: Rules) -> list[str]:
    """Return the words that close the hidden folders, once all that lies in them is mounted."""
    paths = {"/": HIDDEN, **rules.paths}
    hidden = [path for path, rule in paths.items() if rule == HIDDEN and os.path.isdir(path)]
    return [word for path in hidden for word in ("--remount-ro", path)]


def _overlays(rules: Rules) -> Iterator[str]:
    """Yield the launcher's steps that turn each `source` into an overlay of itself."""
    for number, rule in enumerate(rules.paths.values()):
        if rule.beneath:
            yield from ("--overlay", rule.source, f"{rules.folder}/{number}", *rule.beneath)


def _listening(network: Network, handover: str) -> list[str]:
    addresses = [f"{host}:{port}" for host, port in (network.proxy, *network.forwarded)]
    return ["--listen", handover, *addresses]


@cache
def _devices() -> list[str]:
    """Return the accelerators, which tests may need beside the usual devices."""
    return [device for pattern in _DEVICES for device in glob(pattern)]
