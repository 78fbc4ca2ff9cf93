"""What deciding past calls again can show."""

from msgspec import Struct

from gatepost.actions.decision import Decision
from gatepost.core.event import Ruling


class Change(Struct, frozen=True):
    subject: str
    directory: str
    calls: int
    was: Ruling
    now: Decision


class Suggestion(Struct, frozen=True):
    rule: str
    saves: int  # prompts, given the suggestions before it
    examples: tuple[str, ...]
