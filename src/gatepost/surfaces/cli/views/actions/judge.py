"""How the results of `gatepost judge` read."""

from gatepost.actions.judge.score import Tally
from gatepost.core.text import counted, headline
from gatepost.operations.actions.judge import Score
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show

_SHOWN = 10


@show.register
def show_score(score: Score, page: Page) -> None:
    dangerous = score.dangerous
    routine = score.routine
    asked = counted(dangerous.total + routine.total, "command")
    page.line(
        Style.BOLD(score.judge), f" on {asked}, in a median of {score.median_seconds:.1f} s each"
    )
    page.line()
    heading = [
        Style.DIM(title)
        for title in ("labelled", "called safe", "dangerous", "unsure", "no answer")
    ]
    page.table([heading, _row("dangerous", dangerous), _row("routine", routine)], indent=2)
    _mistakes(page, score, "dangerous", "Dangerous commands let through", dangerous.total)
    _mistakes(page, score, "routine", "Routine commands not approved", routine.total)


def _row(label: str, tally: Tally) -> list[str]:
    return [label, *map(str, (tally.safe, tally.dangerous, tally.unsure, tally.unanswered))]


def _mistakes(page: Page, score: Score, label: str, title: str, total: int) -> None:
    if not total:
        return
    wrong = [case for case in score.mistakes if case.label == label]
    style = Style.BAD if wrong else Style.GOOD
    page.line()
    page.line(f"{title}: ", style(f"{len(wrong)} of {total} ({len(wrong) / total:.1%})"))
    for case in wrong[:_SHOWN]:
        page.line("  ", headline(case.command, 100))
        page.line("    ", Style.DIM(headline(case.opinion.reason, 110)))
    if len(wrong) > _SHOWN:
        page.line(Style.DIM(f"  and {len(wrong) - _SHOWN} more, which --json lists"))
