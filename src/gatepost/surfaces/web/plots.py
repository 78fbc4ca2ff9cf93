"""Each day's figures as bars."""

from collections.abc import Callable
from datetime import date
from statistics import median

from msgspec import Struct

from gatepost.operations.trends import Figures, Trends
from gatepost.surfaces.web.templating import duration


class Bar(Struct, frozen=True):
    day: date
    share: float  # of the tallest
    label: str


class Plot(Struct, frozen=True):
    title: str
    headline: str
    note: str
    top: str
    bars: list[Bar]


def of(trends: Trends) -> list[Plot]:
    days = trends.days

    def plot(title: str, note: str, read: Callable[[Figures], float], say: Callable[[float], str], headline: float | None = None) -> Plot:
        values = [read(it) for it in days]
        top = max(values)
        bars = [Bar(it.day, value / (top or 1), say(value)) for it, value in zip(days, values, strict=True)]
        return Plot(title, say(sum(values) if headline is None else headline), note, say(top), bars)

    typical = median([it.waiting for it in days if it.landings] or [0])
    prompts, tokens = sum(it.prompts for it in days), sum(it.tokens for it in days)
    return [
        plot("Landings", "goals that reached the target", lambda it: it.landings, "{:,}".format),
        plot("Waiting time", "from adding a goal to its landing, on a typical day", lambda it: it.waiting, duration, typical),
        plot("Prompts saved", f"calls allowed without you; you were asked about {prompts:,}", lambda it: it.prompts_saved, "{:,}".format),
        plot("Cost", f"as goals' agents report it, for {tokens:,} tokens", lambda it: it.cost, "${:,.2f}".format),
    ]
