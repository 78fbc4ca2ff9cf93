"""What a shell offers for a parameter, by the parameter's name. Otherwise it would offer nothing, not even files."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


def _paths(
    context: click.Context, parameter: click.Parameter, begun: str
) -> "list[CompletionItem]":
    return click.Path().shell_complete(context, parameter, begun)


def _branches(context: click.Context, _: click.Parameter, begun: str) -> list[str]:
    from gatepost.git import Git

    git = Git(Path(context.find_root().params.get("directory") or "."), os.environ)
    names = git.attempt("for-each-ref", "--format=%(refname:short)", "refs/heads").text.splitlines()
    return [name for name in names if name.startswith(begun)]


COMPLETERS = {
    **dict.fromkeys(("file", "files", "folder", "into", "path", "paths"), _paths),
    "branches": _branches,
}
