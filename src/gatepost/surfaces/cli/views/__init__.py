"""How results read at a terminal: one module for each command word."""

from functools import singledispatch

from gatepost.surfaces.cli.page import Page


@singledispatch
def show(result: object, page: Page) -> None:
    raise NotImplementedError(f"{type(result).__name__} has no view")
