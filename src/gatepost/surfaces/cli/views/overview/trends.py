from gatepost.operations.overview.trends import Trends
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show


@show.register
def show_trends(trends: Trends, page: Page) -> None:
    heading = [
        Style.DIM(it) for it in ("day", "landings", "waiting", "prompts saved", "tokens", "cost")
    ]
    rows = (
        [
            str(it.day),
            f"{it.landings:,}",
            f"{it.waiting:,.0f} s",
            f"{it.prompts_saved:,}",
            f"{it.tokens:,}",
            f"${it.cost:,.2f}",
        ]
        for it in trends.days
    )
    page.table([heading, *rows])
