"""How many safeguards a work needs. That follows from intent, ambiguity and risk alone."""

import re
from enum import StrEnum

_ASKS_FOR_A_PLAN = re.compile(
    r"(?:^|[.!?:,;\n]|\b(?:please|you|and|but|let's|lets)\b)[ \t]*"
    r"(?:plan (?:it |this |that )?(?:out )?(?:first|before)"
    r"|(?:make|write|draft|propose|prepare|give me|show me|start with) an? (?:\w+ )?plan"
    r"(?=[ \t]*(?:$|[.!?:,;\n])| (?:first|before|for|to|and)\b))",
    re.IGNORECASE,
)
_MOST_READ = 20_000


class Depth(StrEnum):
    """What a work may do, from the fewest safeguards to the most."""

    READ_ONLY = "read-only"
    DIRECT = "direct-change"
    PLANNED = "planned-change"

    @property
    def rank(self) -> int:
        return list(Depth).index(self)


def deepest(*depths: Depth) -> Depth:
    return max(depths, key=lambda depth: depth.rank)


def resolve(
    intended: Depth, floor: Depth, *, ambiguous: bool = False, risky: bool = False
) -> Depth:
    """Return the depth that a work gets. A change is never shallower than the request's `floor`."""
    if intended is Depth.READ_ONLY:
        return intended
    return Depth.PLANNED if ambiguous or risky else deepest(intended, floor)


def floor_of(request: str) -> Depth:
    """Return the least depth of a change under a request, which may ask for a plan in words."""
    return Depth.PLANNED if _ASKS_FOR_A_PLAN.search(request[:_MOST_READ]) else Depth.READ_ONLY
