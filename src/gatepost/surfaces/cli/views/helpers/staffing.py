"""How the results of `gatepost staffing` read."""

from gatepost.config.roles import Binding
from gatepost.operations.helpers.staffing import Advice
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show


@show.register
def show_advice(result: Advice, page: Page) -> None:
    page.line(Style.BOLD(result.profile), f": {result.why}")
    page.table(
        (
            (suggestion.role, Style.DIM(_filled_by(suggestion.binding)), suggestion.description)
            for suggestion in result.roles
        ),
        2,
    )


def _filled_by(binding: Binding | None) -> str:
    if binding is None:
        return "unbound"
    return ", ".join(filter(None, (binding.label, binding.host and binding.model, binding.effort)))
