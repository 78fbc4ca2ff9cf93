"""The settings of undo."""

from typing import Annotated

from gatepost.config.section import Count, Section, about


class Undo(Section, frozen=True):
    """`[undo]`: how long a call can be taken back."""

    days: Annotated[Count, about("the days for which a checkpoint is kept")] = 7
