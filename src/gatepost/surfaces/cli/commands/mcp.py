"""`gatepost mcp`, which serves the tools on stdin and stdout, or lists or calls them once."""

import sys
from functools import partial

import click
import msgspec

from gatepost.app import App
from gatepost.core.calls.own_commands import Access, Changes, Who
from gatepost.core.error import Exit, Problem
from gatepost.operators.caller import identify
from gatepost.surfaces import mcp
from gatepost.surfaces.cli.build import Invocation, declared, json_option, print_json


@declared(Access(Who.ANYONE, Changes.MORE, operator_flag="operator"))
@click.command("mcp", params=[json_option()])
@click.option("--list", "listed", is_flag=True, help="Print the tools on offer as JSON, and exit.")
@click.option(
    "--call", "tool", metavar="TOOL", help="Call one tool, with its arguments as JSON on stdin."
)
@click.option(
    "--operator",
    is_flag=True,
    help="Offer every control, to a client of yours that is under no gate.",
)
@click.pass_obj
def command(invocation: Invocation, listed: bool, tool: str | None, operator: bool) -> Exit:
    """Serve agents their tools, over MCP on stdin and stdout.

    `gatepost install` registers this with each host.
    """
    app = invocation.app()
    # A host's session becomes known only after its servers have started.
    caller = partial(identify, app.places) if operator else None
    if listed:
        print_json(mcp.offered(app, operator=operator))
    elif tool is not None:
        print_json(_call_once(app, tool, caller))
    else:
        from gatepost.surfaces.mcp.server import serve

        serve(app.cwd, app.env, caller)
    return Exit.DONE


def _call_once(app: App, tool: str, caller: mcp.Operator) -> mcp.ToolResult:
    try:
        arguments = msgspec.json.decode(sys.stdin.buffer.read() or b"{}", type=dict[str, object])
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        message = f"The arguments are no JSON object: {error}."
        return mcp.failure(Problem("usage", message, "gatepost mcp --list"))
    return mcp.ToolCall(tool, arguments, app.cwd, app.env, operator=caller).run()
