"""`gatepost completion`, which prints click's script for a shell."""

import click
from click.shell_completion import get_completion_class

from gatepost.core.calls.own_commands import Access, Changes, Who
from gatepost.surfaces.cli.build import declared, json_option, print_json


@declared(Access(Who.ANYONE, Changes.NOTHING))
@click.command("completion", params=[json_option()])
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script that makes a shell complete Gatepost's commands."""
    completer = get_completion_class(shell)
    assert completer
    script = completer(context.find_root().command, {}, "gatepost", "_GATEPOST_COMPLETE").source()
    if context.obj.json:
        print_json({"script": script})
    else:
        click.echo(script)
