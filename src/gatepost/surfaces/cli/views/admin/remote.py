"""How the results of `gatepost remote` read."""

import time

from gatepost.operations.admin.remote import LinkEnded, Paired, Unpaired
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show


@show.register
def show_paired(result: Paired, page: Page) -> None:
    if link := result.link:
        company = "A device is connected." if result.watched else "No device is connected."
        page.line(f"Remote control is on for {link.directory}, through {link.relay}. {company}")
    else:
        page.line("Remote control of this machine is off.")
    if result.devices:
        page.line(Style.BOLD("Devices that may steer this machine"))
        rows = [
            (device.name, Style.DIM(device.fingerprint), f"last connected {_day(device.seen)}")
            for device in result.devices
        ]
        page.table(rows, indent=2)
    if result.machines:
        page.line(Style.BOLD("Machines that this one may steer"))
        page.table(
            (
                [machine.name, Style.DIM(machine.fingerprint), machine.relay]
                for machine in result.machines
            ),
            indent=2,
        )
    if not result.devices and not result.machines:
        page.line("Nothing is paired.")
        page.next("gatepost remote")


def _day(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))


@show.register
def show_unpaired(result: Unpaired, page: Page) -> None:
    if result.revoked:
        page.line(f"{result.name} is revoked.")
    else:
        page.line(
            f"{result.name} is forgotten. It trusts this device until you run `gatepost "
            "remote revoke` there."
        )


@show.register
def show_link_ended(result: LinkEnded, page: Page) -> None:
    page.line("Remote control is off." if result.link else "Remote control was not on.")
