"""How the results of `gatepost count` read."""

from gatepost.core.text import counted
from gatepost.operations.actions.count import Count
from gatepost.surfaces.cli.page import Page
from gatepost.surfaces.cli.views import show


@show.register
def show_count(result: Count, page: Page) -> None:
    figures = {
        "line": result.lines,
        "word": result.words,
        "character": result.characters,
        "byte": result.bytes,
    }
    page.line(", ".join(counted(number, noun) for noun, number in figures.items()))
