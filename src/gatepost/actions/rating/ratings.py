"""Making ratings, with the words that explain them."""

from functools import cache

from gatepost.core.calls.effect import Effect, Hazard, Level, Rating
from gatepost.core.data import load_data
from gatepost.core.text import printable

_SELF_PROTECTION = (Hazard.SETTINGS, Hazard.OPERATOR)
_PLAINER = "Spell it out with plain commands and literal paths, or have the person approve it."


def routine(effect: Effect) -> Rating:
    return Rating(Level.ROUTINE, effect.part, effect=effect)


def workspace_write(effect: Effect) -> Rating:
    return Rating(Level.WORKSPACE_WRITE, effect.part, effect=effect)


def unknown(effect: Effect, what: str) -> Rating:
    reason = printable(f"Gatepost cannot vouch for {what}.")
    return Rating(Level.UNKNOWN, effect.part, reason, _PLAINER, effect=effect)


def dangerous(
    effect: Effect, hazard: Hazard, what: str, *, opening: str = "", instead: str = ""
) -> Rating:
    """Rate a hazard. The reason's `opening` and what to do `instead` default to hazards.toml."""
    usual_opening, usual_instead = _wording()[hazard]
    level = Level.PROTECTED if hazard in _SELF_PROTECTION else Level.DANGEROUS
    reason = printable(f"{opening or usual_opening}: {what}.")
    return Rating(level, effect.part, reason, instead or usual_instead, hazard, effect)


@cache
def _wording() -> dict[Hazard, tuple[str, str]]:
    return load_data("actions/rating/hazards.toml", dict[Hazard, tuple[str, str]])
