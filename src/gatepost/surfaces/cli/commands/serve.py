import socket
import sys
import threading
from contextlib import suppress

import click

from gatepost.app import App
from gatepost.core.calls.own_commands import Access, Changes, Who
from gatepost.core.error import Exit, GatepostError
from gatepost.core.terminal import Progress
from gatepost.surfaces.cli.build import Invocation, declared, json_option, print_json
from gatepost.surfaces.cli.page import Page, Style

PORT = 7420
_EVERYWHERE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@declared(Access(Who.OPERATOR, Changes.MORE))
@click.command("serve", params=[json_option()])
@click.option(
    "--port", type=click.IntRange(0, 65535), help=f"By default {PORT}, or else any that is free."
)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--name",
    "names",
    multiple=True,
    metavar="HOST",
    help="A further name to answer to, such as a proxy's.",
)
@click.option(
    "--new-token", is_flag=True, help="Replace the token, which logs every browser and client out."
)
@click.option("--no-queue", is_flag=True, help="Leave the queue to `gatepost run`.")
@click.pass_obj
def command(
    invocation: Invocation,
    port: int | None,
    host: str,
    names: tuple[str, ...],
    new_token: bool,
    no_queue: bool,
) -> Exit:
    """Work the queue, and serve the console, the API and MCP.

    It prints a link that logs your browser in. Ctrl-C stops it, and whatever was under way resumes next time.
    """
    from gatepost.app.background import keep_indexing, keep_working
    from gatepost.app.notify import notifying
    from gatepost.surfaces.web import application
    from gatepost.surfaces.web.access import AccessControl
    from gatepost.surfaces.web.credentials import Credentials, Use
    from gatepost.surfaces.web.server import serving

    given = invocation.app()
    log = Page(sys.stderr)

    def progress(it: Progress) -> None:
        log.line(Style.DIM(f"{it.subject}: "), it.detail or it.state)

    def fresh() -> App:
        return App(given.cwd, given.env, caller=given.caller, progress=progress)

    listener = _listener(host, port)
    closing = threading.Event()
    credentials = Credentials.stored(given.places, renew=new_token)
    guarded = AccessControl(application(given.cwd, given.env, closing), credentials, (host, *names))
    shown = _EVERYWHERE.get(host, host)
    origin = f"http://{f'[{shown}]' if ':' in shown else shown}:{listener.getsockname()[1]}"
    with suppress(KeyboardInterrupt), notifying(fresh()), serving(guarded, listener, closing):
        link = f"{origin}/?token={credentials.token}"
        if invocation.json:
            lesser = {f"{use.value}_token": credentials.to(use) for use in (Use.AGENT, Use.METRICS)}
            print_json({"url": link, "origin": origin, "token": credentials.token, **lesser})
        else:
            _greet(given, link, exposed=not listener.getsockname()[0].startswith(("127.", "::1")))
        sys.stdout.flush()
        threading.Thread(target=keep_indexing, args=[given, closing], daemon=True).start()
        closing.wait() if no_queue else keep_working(fresh)
    return Exit.DONE


def _listener(host: str, port: int | None) -> socket.socket:
    from gatepost.surfaces.web.server import listen

    if port is None:
        with suppress(GatepostError):
            return listen(host, PORT)
    return listen(host, port or 0)


def _greet(app: App, link: str, *, exposed: bool) -> None:
    page = Page(sys.stdout)
    page.line("The console is at ", Style.COMMAND(link))
    page.line(Style.DIM("Whoever has that link acts as you. Ctrl-C stops the server."))
    if exposed:
        page.line(
            Style.WAIT(
                "Other machines can reach it, unencrypted. Put TLS in front, or use "
                "`gatepost remote`."
            )
        )
    if not app.initialised_clone:
        page.line("`gatepost init` has not run here, so there are asks and sessions, but no goals.")
