"""`gatepost relay`, which starts the relay that remote control goes through."""

import sys
from functools import partial

import click

from gatepost.core.calls.own_commands import Access, Changes, Who
from gatepost.core.error import Exit
from gatepost.surfaces.cli.build import Invocation, declared, json_option, print_json
from gatepost.surfaces.cli.page import Page, Style


@declared(Access(Who.OPERATOR, Changes.MORE))
@click.command("relay", params=[json_option()])
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    default=7879,
    show_default=True,
    type=click.IntRange(0, 65535),
    help="0 takes any free one.",
)
@click.pass_obj
def command(invocation: Invocation, host: str, port: int) -> Exit:
    """Run a relay for remote control. It passes ciphertext, and keeps nothing.

    Run it where both machines can reach it: with `--host 0.0.0.0`, or behind a proxy that gives it
    TLS.
    """
    from gatepost.remote.relay import run_relay  # loads websockets

    run_relay(host, port, partial(_announce, invocation))
    return Exit.DONE


def _announce(invocation: Invocation, url: str) -> None:
    if invocation.json:
        print_json({"url": url})
    else:
        page = Page(sys.stdout)
        page.line("The relay is listening at ", Style.BOLD(url))
        page.next(f"gatepost remote --relay {url.replace('//0.0.0.0:', '//THIS-HOST:')}")
    sys.stdout.flush()
