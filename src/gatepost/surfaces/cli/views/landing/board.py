from gatepost.core.text import short
from gatepost.operations.landing.board import Board
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show
from gatepost.surfaces.cli.views.landing.land import step_label


@show.register
def show_board(board: Board, page: Page) -> None:
    if not any(it.count for it in board.columns):
        page.line("There are no goals.")
        page.next("gatepost goal add 'What should change'")
    if board.train:
        page.line(Style.BOLD(f"The train to {board.target}"))
        page.table(
            (
                (it.id, short(it.commit), " ".join(it.checks) or it.step, it.title)
                for it in board.train
            ),
            2,
        )
    for column in board.columns:
        if column.count:
            page.line(step_label(column.step), Style.DIM(f" {column.count:,}"))
            page.table(
                (
                    (it.id, it.title, Style.DIM("waiting" if it.waiting else ""))
                    for it in column.goals
                ),
                2,
            )
