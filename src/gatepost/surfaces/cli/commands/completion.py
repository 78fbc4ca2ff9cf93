import click
from click.shell_completion import get_completion_class

from gatepost.surfaces.cli.build import json_option, print_json


@click.command("completion", params=[json_option()])
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script that makes a shell complete Gatepost's commands.

    \b
    Examples:
      gatepost completion bash > ~/.gatepost.bash && echo '. ~/.gatepost.bash' >> ~/.bashrc
      gatepost completion zsh > ~/.gatepost.zsh && echo '. ~/.gatepost.zsh' >> ~/.zshrc  # after compinit
      mkdir -p ~/.config/fish/completions && gatepost completion fish > ~/.config/fish/completions/gatepost.fish
    """
    completer = get_completion_class(shell)
    assert completer
    script = completer(context.find_root().command, {}, "gatepost", "_GATEPOST_COMPLETE").source()
    if context.obj.json:
        print_json({"script": script})
    else:
        click.echo(script)
