from gatepost.operations.ask import Answer
from gatepost.surfaces.cli.page import Page
from gatepost.surfaces.cli.views import show


@show.register
def _(result: Answer, page: Page) -> None:
    page.line(result.answer)
