from gatepost.config.roles import Binding
from gatepost.operations.helpers.staffing import Advice
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show


@show.register
def show_advice(result: Advice, page: Page) -> None:
    page.line(Style.BOLD(result.profile), f": {result.why}")
    page.table(
        ((it.role, Style.DIM(_filled_by(it.binding)), it.description) for it in result.roles), 2
    )


def _filled_by(binding: Binding | None) -> str:
    if binding is None:
        return "unbound"
    return ", ".join(filter(None, (binding.label, binding.host and binding.model, binding.effort)))
