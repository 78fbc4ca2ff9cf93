import time

from gatepost.core.error import ErrorCode
from gatepost.core.goals.history import Entered, Erred
from gatepost.core.text import counted
from gatepost.landing.goals.history_text import narrate
from gatepost.operations.landing.goal import GoalChanged, GoalList, Story
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show
from gatepost.surfaces.cli.views.landing.land import show_standing, step_label


@show.register
def show_goal_changed(changed: GoalChanged, page: Page) -> None:
    page.line(Style.BOLD(changed.id), " → ", step_label(changed.step))
    if changed.next:
        page.next(changed.next)


@show.register
def show_goal_list(listing: GoalList, page: Page) -> None:
    if not listing.total:
        page.line("There are no goals.")
        page.next("gatepost goal add 'What should change'")
    page.table(
        (
            it.id,
            step_label(it.step),
            it.title,
            Style.DIM(it.fate or ("waiting" if it.waiting else "")),
        )
        for it in listing.goals
    )
    if len(listing.goals) < listing.total:
        page.line(
            Style.DIM(
                f"{len(listing.goals):,} of {listing.total:,} are shown; see --limit and --before"
            )
        )


@show.register
def show_story(story: Story, page: Page) -> None:
    goal = story.goal
    spent = story.spent
    cost = f", ${spent.cost:.2f}" if spent.cost else ""
    facts = f"for {goal.target}; round {goal.round}, occurrence {goal.occurrence}"
    page.line(
        Style.BOLD(goal.id),
        " ",
        step_label(goal.step),
        Style.DIM(f"  {facts}; {spent.seconds:.1f} s, {counted(spent.tokens, 'token')}{cost}"),
    )
    day = ""
    for entry in story.history:
        date, clock = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(entry.at)).split()
        if date != day:
            day = date
            page.line("\n", Style.DIM(day))
        line = narrate(entry.fact)
        style = (
            Style.BOLD
            if isinstance(entry.fact, Entered)
            else Style.BAD
            if isinstance(entry.fact, Erred)
            else None
        )
        page.line(Style.DIM(clock), "  ", style(line.text) if style else line.text)
        if line.detail.strip():
            page.block(line.detail, indent=12, style=Style.DIM)
        if (
            isinstance(entry.fact, Erred)
            and entry.fact.failure.problem.code != ErrorCode.CHECK_FAILED
            and entry.fact.failure.output.strip()
        ):
            page.block(entry.fact.failure.output, indent=12, style=Style.DIM)
    page.line()
    show_standing(story.standing, page, output=False)
