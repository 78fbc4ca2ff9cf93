import sys

import click

from gatepost.core.calls.own_commands import Access, Changes, Who
from gatepost.core.error import Exit, GatepostError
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

    Run it where both machines can reach it: with `--host 0.0.0.0`, or behind a proxy that gives it TLS.
    """
    import asyncio
    import logging

    from gatepost.surfaces.remote.relay import Relay
    from gatepost.surfaces.remote.signals import run_until_signalled

    async def serve() -> None:
        try:
            server = await Relay().start(host, port)
        except (OSError, UnicodeError) as error:
            message = f"Cannot listen on {host}, port {port}: {error}."
            raise GatepostError("cannot-listen", message, "gatepost relay --port 0") from None
        async with server:
            taken = next(iter(server.sockets)).getsockname()[1]
            _announce(
                invocation, f"ws://[{host}]:{taken}" if ":" in host else f"ws://{host}:{taken}"
            )
            await asyncio.Future()

    # it would log every stranger who knocks
    logging.getLogger("websockets").setLevel(logging.CRITICAL)
    run_until_signalled(serve())
    return Exit.DONE


def _announce(invocation: Invocation, url: str) -> None:
    if invocation.json:
        print_json({"url": url})
    else:
        page = Page(sys.stdout)
        page.line("The relay is listening at ", Style.BOLD(url))
        page.next(f"gatepost remote --relay {url.replace('//0.0.0.0:', '//THIS-HOST:')}")
    sys.stdout.flush()
