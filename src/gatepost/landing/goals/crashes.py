"""A goal that crashes Gatepost fails alone.

An unexpected exception becomes the error of the goal that was being worked on. A kill, such as the
kernel's when memory runs out, raises nothing. So a mark is written before work on a goal begins and
removed when it ends, and marks that are found later count the times that Gatepost died. A goal with
marks goes last and alone, so the next death is its own.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from gatepost.core.agent import PersonNeeded
from gatepost.core.error import GatepostError, Stopped
from gatepost.core.goals.goal import Goal, goal_id
from gatepost.landing.context import retry_command
from gatepost.project.clone import Clone
from gatepost.system.crash_reports import save_report

T = TypeVar("T")
MOST_DEATHS = 3


@contextmanager
def blaming(goal: Goal) -> Iterator[None]:
    """Turn an unexpected exception into an error of this goal."""
    try:
        yield
    except (GatepostError, Stopped, PersonNeeded):
        raise
    except Exception as error:
        message = f"Gatepost crashed on {goal.id}: {save_report(error)}"
        raise GatepostError("crashed", message, retry_command(goal)) from None


def run_blaming(goal: Goal, work: Callable[[], T]) -> T:
    with blaming(goal):
        return work()


class Attempts:
    """The marks of one kind of work on one goal. Only one process at a time does that work."""

    def __init__(self, clone: Clone, number: int, work: str) -> None:
        self._file = clone.state / "attempts" / f"{goal_id(number)}-{work}"

    @property
    def unfinished(self) -> int:
        """The number of times in a row that Gatepost died during this work."""
        try:
            return self._file.stat().st_size
        except FileNotFoundError:
            return 0

    def begin(self, goal: Goal) -> None:
        """Write a mark. Raises the goal's error if too many are there already."""
        if self.unfinished >= MOST_DEATHS:
            message = (
                f"Gatepost was killed {MOST_DEATHS} times in a row while it worked on {goal.id}, "
                "which may need more memory than there is."
            )
            raise GatepostError("crashed", message, retry_command(goal))
        self._file.parent.mkdir(exist_ok=True)
        with self._file.open("ab") as marks:
            marks.write(b"x")

    def end(self) -> None:
        self._file.unlink(missing_ok=True)

    @contextmanager
    def making(self, goal: Goal) -> Iterator[None]:
        """Keep a mark for the length of a block, and blame the goal for an exception in it."""
        try:
            with blaming(goal):
                self.begin(goal)
                yield
        finally:
            self.end()
