"""How the results of `gatepost trends` read."""

from gatepost.operations.overview.trends import Trends
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show


@show.register
def show_trends(trends: Trends, page: Page) -> None:
    heading = [
        Style.DIM(title)
        for title in ("day", "landings", "waiting", "prompts saved", "tokens", "cost")
    ]
    rows = (
        [
            str(figures.day),
            f"{figures.landings:,}",
            f"{figures.waiting:,.0f} s",
            f"{figures.prompts_saved:,}",
            f"{figures.tokens:,}",
            f"${figures.cost:,.2f}",
        ]
        for figures in trends.days
    )
    page.table([heading, *rows])
