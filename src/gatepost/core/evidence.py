"""The result of a check, as both gates store it."""

from enum import StrEnum

from msgspec import Struct

from gatepost.core.suite import SuiteSummary


class Ending(StrEnum):
    """Why a program is no longer running."""

    EXITED = "exited"
    STALLED = "stalled"
    TIMED_OUT = "timed-out"


class CheckResult(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One run of one check, bound to the tree that it saw."""

    name: str
    command: str
    definition: str  # a digest of everything in the policy that decides how the check runs
    tree: str
    exit_code: int
    seconds: float
    output: str  # secrets redacted, and the middle cut from a long one
    ending: Ending = Ending.EXITED
    # tracked files that the check changed, so that it did not judge `tree`
    altered: tuple[str, ...] = ()
    confinement: str = "none"
    confinement_lacked: tuple[str, ...] = ()  # beside the full mechanism
    conditions: str = ""  # a digest of the variables and included files that it got from its caller
    left_files: bool = False  # it wrote untracked files, which a later check may use
    tests: SuiteSummary | None = None  # None if there is no known way to get a report

    @property
    def passed(self) -> bool:
        if self.tests and self.tests.fails_the_check:
            return False
        return self.exit_code == 0 and self.ending is Ending.EXITED and not self.altered
