"""The command line, and the one handler of errors."""

import gc
import importlib
import os
import shlex
import signal
import sys
from pathlib import Path
from typing import NoReturn

import click

from gatepost import operations
from gatepost.core.diagnosis import diagnose
from gatepost.core.error import ErrorCode, Exit, GatepostError, Problem
from gatepost.core.text import nearest
from gatepost.surfaces.cli.build import Invocation, command_for, json_option, print_json
from gatepost.surfaces.cli.guide import sections, with_examples
from gatepost.surfaces.cli.page import Page

_COMMANDS = os.path.join(os.path.dirname(__file__), "commands")


class _Root(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*operations.words(), *operations.module_names(_COMMANDS)})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in operations.module_names(_COMMANDS):
            return with_examples(importlib.import_module(f"{__name__}.commands.{cmd_name}").command)
        if cmd_name in operations.words():
            return with_examples(command_for(cmd_name, operations.under(cmd_name)))
        return None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        # Click suggests only among commands that are loaded.
        if not ctx.resilient_parsing and args[0] not in (words := self.list_commands(ctx)):
            ctx.fail(f"There is no command `{args[0]}`. {nearest(args[0], words)}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, words in sections(self.list_commands(ctx)):
            shown = (
                (word, it)
                for word in words
                if (it := self.get_command(ctx, word)) and not it.hidden
            )
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{word:10}", it.get_short_help_str(limit=200)) for word, it in shown]
                )


@click.group(
    cls=_Root, params=[json_option()], context_settings={"help_option_names": ["-h", "--help"]}
)
@click.option(
    "-C",
    "directory",
    type=click.Path(exists=True, file_okay=False),
    help="Run as if started there.",
)
@click.version_option(package_name="gatepost", message="gatepost %(version)s")
@click.pass_obj
def root(invocation: Invocation, directory: str | None) -> None:
    """Let coding agents work unattended, and let onto the branch only what was checked.

    New here? `gatepost demo` shows the whole job on a sample repository.
    """
    try:
        invocation.directory = Path(directory or ".").absolute()
    except FileNotFoundError:
        raise GatepostError(
            "no-directory", "The current directory has been deleted.", "cd", Exit.USAGE
        ) from None


def main() -> NoReturn:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Threads mostly wait for git. One that wakes should not wait 5 ms more for another that is computing.
    sys.setswitchinterval(0.0005)
    invocation = Invocation()
    try:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
        code = root.main(prog_name="gatepost", standalone_mode=False, obj=invocation)
        sys.stdout.flush()
        _stop_catching()
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        code = Exit.USAGE
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = Exit.FAILED
    except (Exception, KeyboardInterrupt) as error:
        _stop_catching()
        problem, code = _diagnose(error)
        if invocation.json or "--json" in sys.argv:
            print_json({"error": problem})
        else:
            Page(sys.stderr).problem(problem)
    gc.freeze()  # spares the interpreter a last collection, which is a tenth of a short command
    sys.exit(code)


def _stop_catching() -> None:
    """Nothing is left to put in order, so from here on an interruption just ends the process."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)


def _diagnose(error: BaseException) -> tuple[Problem, Exit]:
    match error:
        case click.UsageError():
            command = error.ctx.command_path if error.ctx else "gatepost"
            return Problem("usage", error.format_message(), f"{command} --help"), Exit.USAGE
        case click.Abort() | KeyboardInterrupt():
            return Problem("interrupted", "Interrupted.", "gatepost status"), Exit.INTERRUPTED
        case UnicodeEncodeError() if sys.getfilesystemencoding() != "utf-8":
            message = (
                f"Your locale's encoding, {error.encoding}, cannot hold a name or a command that "
                "is used here."
            )
            return Problem("locale", message, _again("PYTHONUTF8=1")), Exit.USAGE
    problem, code = diagnose(error, _again("GATEPOST_DEBUG=debug.jsonl"))
    if problem.code == ErrorCode.UPGRADED:
        return Problem(problem.code, problem.message, _again()), code
    if code is Exit.BUG and os.environ.get("GATEPOST_DEBUG"):
        sys.excepthook(type(error), error, error.__traceback__)
    return problem, code


def _again(*settings: str) -> str:
    return shlex.join([*settings, "gatepost", *sys.argv[1:]])
