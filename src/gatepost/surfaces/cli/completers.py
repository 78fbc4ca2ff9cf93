"""What a shell offers for a parameter, by the parameter's name.

For any other parameter it offers nothing, not even files.
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gatepost.core.error import GatepostError
from gatepost.git import Git
from gatepost.git.refs import branches

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


def _paths(
    context: click.Context, parameter: click.Parameter, begun: str
) -> "list[CompletionItem]":
    return click.Path().shell_complete(context, parameter, begun)


def _branches(context: click.Context, _: click.Parameter, begun: str) -> list[str]:
    git = Git(Path(context.find_root().params.get("directory") or "."), os.environ)
    try:
        return [name for name in branches(git) if name.startswith(begun)]
    except GatepostError:  # outside a repository
        return []


COMPLETERS = {
    **dict.fromkeys(("file", "files", "folder", "into", "path", "paths"), _paths),
    "branches": _branches,
}
