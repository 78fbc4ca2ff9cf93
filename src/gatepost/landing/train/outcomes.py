"""What an entry's way through the gates can come to. `Train._act_on_head` has a case for each."""

from msgspec import Struct

from gatepost.core.error import GatepostError
from gatepost.core.goals.history import Checked, Judged
from gatepost.landing.verify.build import AlreadyThere, Conflict
from gatepost.landing.verify.review import Edited


class Passed(Struct, frozen=True):
    """No gate has said no. A person's verdict may still be due."""

    judged: Judged | None  # None if no agent or command reviews, or if the landing is forced


class CheckFailed(Struct, frozen=True):
    """A check failed on the candidate, and is yet to be tried on the base."""

    checked: Checked


class Rejected(Struct, frozen=True):
    """The reviewer said no."""

    judged: Judged


Outcome = Passed | CheckFailed | Rejected | Edited | Conflict | AlreadyThere | GatepostError
