"""What an entry's way through the gates can come to. `Train._act_on_head` has a case for each."""

from collections.abc import Sequence

from msgspec import Struct

from gatepost.core.error import GatepostError
from gatepost.core.evidence import CheckResult
from gatepost.core.goals.history import Checked, Judged
from gatepost.landing.verify.build import AlreadyThere, Conflict
from gatepost.landing.verify.review import Edited


class Passed(Struct, frozen=True):
    """No gate has said no. A person's verdict may still be due."""

    judged: Judged | None  # None if no agent or command reviews, or if the landing is forced


class CheckFailed(Struct, frozen=True):
    """A check failed on the candidate, and is yet to be tried on the base."""

    checked: Checked
    led_a_batch: bool = False  # so the goals behind it are about to be checked without it
    compared: str = ""  # how the check goes without this change, if that is known already
    is_partial: bool = False  # only some tests were run, and `checked` is not yet on the record

    def is_answered_by(self, results: Sequence[CheckResult]) -> bool:
        """Return whether the results have a pass of the same check under the same conditions."""
        failed = self.checked.result
        return any(
            result.passed and result.name == failed.name and result.conditions == failed.conditions
            for result in results
        )


class Rejected(Struct, frozen=True):
    """The reviewer said no."""

    judged: Judged


Outcome = Passed | CheckFailed | Rejected | Edited | Conflict | AlreadyThere | GatepostError
