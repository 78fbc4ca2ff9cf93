"""How results read at a terminal: one module for each command word."""

import importlib
from functools import singledispatch

from gatepost.operations import MODULES
from gatepost.surfaces.cli.page import Page

# Operations that return what another command word does.
_READS_AS = {
    **dict.fromkeys(("check", "key add", "key remove", "run"), "land"),
    **dict.fromkeys(("delegate", "yield"), "helper"),
}


@singledispatch
def show(result: object, page: Page) -> None:
    raise NotImplementedError(f"{type(result).__name__} has no view")


def load_view(operation: str) -> None:
    """Teaches `show` the results of this operation. To import every view would slow every command."""
    importlib.import_module(f"{__name__}.{MODULES[_READS_AS.get(operation, operation.split()[0])]}")
