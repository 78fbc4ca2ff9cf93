"""The train's rules, as pure functions of where each car is."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import Protocol, TypeVar


class Phase(Enum):
    BUILT = auto()
    CHECKING = auto()
    CHECKED = auto()
    REVIEWING = auto()
    JUDGED = auto()  # it has an outcome, which counts once all that it stands on has landed
    LEAVING = auto()  # at the head, its outcome is being acted on


class Stacked(Protocol):
    phase: Phase

    @property
    def base(self) -> str: ...

    @property
    def top(self) -> str | None:
        """The commit that those behind are built on; None if this one is not expected to land."""


C = TypeVar("C", bound=Stacked)


def sound(cars: Sequence[Stacked], tip: str) -> tuple[int, str]:
    """How many cars from the front stand on the base that they would land on, and the base for the next."""
    for index, car in enumerate(cars):
        if car.base != tip:
            return index, tip
        tip = car.top or tip
    return len(cars), tip


def reviewable(cars: Sequence[C]) -> Iterator[C]:
    """A review costs money, so it waits for the car's own checks and for those of all that it stands on."""
    for car in cars:
        if car.phase is Phase.CHECKED:
            yield car
        elif car.top and car.phase in (Phase.BUILT, Phase.CHECKING):
            return


def resized(window: int, most: int, *, landed: bool) -> int:
    return min(most, window + 1) if landed else max(1, min(window, most) // 2)
