"""What `gatepost doctor` reports."""

from enum import StrEnum

from msgspec import Struct


class Health(StrEnum):
    """How serious a finding is."""

    OK = "ok"
    WARNING = "warning"
    FAULT = "fault"  # something that the user relies on does not hold


class Finding(Struct, frozen=True):
    """One line of `gatepost doctor`."""

    subject: str
    health: Health
    message: str
    next: str = ""  # a command that puts it right
