"""How the results of `gatepost context` read."""

import shlex

from gatepost.operations.context.context import Composed, Shown, Written
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show


@show.register
def show_composed(result: Composed, page: Page) -> None:
    page.line(result.text)
    page.line()
    page.line(Style.BOLD(f"That is {len(result.text.encode()):,} bytes, from:"))
    rows = (
        (part.name, part.given, f"{part.bytes:,}" if part.bytes else "", Style.DIM(part.origin))
        for part in result.parts
    )
    page.table(rows, indent=2)
    for note in result.notes:
        page.line(Style.DIM(note))


@show.register
def show_shown(result: Shown, page: Page) -> None:
    page.line(result.text)
    if result.page < result.pages:
        page.line(Style.DIM(f"That is page {result.page} of {result.pages}."))
        page.next(f"gatepost context show {shlex.quote(result.part)} --page {result.page + 1}")


@show.register
def show_written(result: Written, page: Page) -> None:
    page.line(f"Wrote {result.path}" if result.changed else f"{result.path} is up to date.")
