"""What the tables of the config file are declared with."""

from typing import Annotated

from msgspec import Meta, Struct

Seconds = Annotated[float, Meta(gt=0)]
Count = Annotated[int, Meta(ge=1)]
Times = Annotated[int, Meta(ge=0)]


class Section(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A table of the config file."""


def about(meaning: str) -> Meta:
    """Describe a setting, for docs/config.md."""
    return Meta(description=meaning)
