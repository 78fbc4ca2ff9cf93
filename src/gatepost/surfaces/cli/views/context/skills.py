"""How the results of `gatepost skills` read."""

from gatepost.core.text import headline
from gatepost.operations.context.skills import Added, Skills
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show


@show.register
def show_skills(result: Skills, page: Page) -> None:
    for skill in result.skills:
        page.line(
            Style.BOLD(skill.name),
            f"  {skill.provenance}",
            f" from {skill.source}" if skill.source else "",
        )
        page.block(
            headline(skill.description, 110) or "It has no description, so no agent is told of it."
        )
        page.block(skill.file, style=Style.DIM)
    if not result.skills:
        page.line("There are no skills.")
        page.next("gatepost skills add FOLDER")


@show.register
def show_added(result: Added, page: Page) -> None:
    page.line(f"Imported {result.name} into {result.folder}")
    page.next(f"gatepost context show skill:{result.name}")
