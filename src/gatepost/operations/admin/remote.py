"""The pinned keys of remote control, and its end."""

from typing import Annotated

from msgspec import Struct

from gatepost.actions.asking.devices import Devices
from gatepost.app import App
from gatepost.app.remote import remote_control
from gatepost.core.error import Exit, GatepostError
from gatepost.operations import Changes, Who, operation
from gatepost.remote.control import Link
from gatepost.remote.pairing import fingerprint
from gatepost.remote.pairings import Pairings

Name = Annotated[str, "As `gatepost remote devices` lists it."]


class PairedDevice(Struct, frozen=True):
    """A device that may steer this machine."""

    name: str
    fingerprint: str
    paired: float
    seen: float  # when it last connected


class PairedMachine(Struct, frozen=True):
    """A machine that this device may steer."""

    name: str
    fingerprint: str
    relay: str


class Paired(Struct, frozen=True):
    """The state of remote control, and all that is paired."""

    link: Link | None
    watched: bool  # a device is connected
    devices: tuple[PairedDevice, ...]  # which may steer this machine
    machines: tuple[PairedMachine, ...]  # which this one may steer


class Unpaired(Struct, frozen=True):
    """A device that was revoked, or a machine that was forgotten."""

    name: str
    revoked: bool


class LinkEnded(Struct, frozen=True):
    """The link that was ended."""

    link: Link | None  # absent when there was none


@operation("remote devices", Who.OPERATOR, Changes.NOTHING)
def devices(app: App) -> Paired:
    """List the devices that may steer this machine, and the machines that it may steer."""
    with Pairings(app.places) as pairings:
        return Paired(
            remote_control(app).link,
            Devices(app.places).connected,
            tuple(
                PairedDevice(device.name, fingerprint(device.key), device.paired, device.seen)
                for device in pairings.devices()
            ),
            tuple(
                PairedMachine(machine.name, fingerprint(machine.address.key), machine.address.relay)
                for machine in pairings.machines()
            ),
        )


@operation("remote revoke", Who.OPERATOR, Changes.MORE)
def revoke(app: App, device: Name) -> Unpaired:
    """Shut a device out, even while it is connected. It needs a new code to come back."""
    with Pairings(app.places) as pairings:
        if not pairings.revoke(device):
            raise _unknown("device", device)
    return Unpaired(device, revoked=True)


@operation("remote forget", Who.OPERATOR, Changes.MORE)
def forget(app: App, machine: Name) -> Unpaired:
    """Drop a machine from those that this device steers."""
    with Pairings(app.places) as pairings:
        if not pairings.forget(machine):
            raise _unknown("machine", machine)
    return Unpaired(machine, revoked=False)


@operation("remote stop", Who.OPERATOR, Changes.MORE, local=True)
def stop(app: App) -> LinkEnded:
    """End this machine's link. Its devices stay paired."""
    return LinkEnded(remote_control(app).stop())


def _unknown(kind: str, name: str) -> GatepostError:
    return GatepostError(
        f"no-{kind}", f"No paired {kind} is called `{name}`.", "gatepost remote devices", Exit.USAGE
    )
