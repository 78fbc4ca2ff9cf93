"""How many safeguards a work needs. It follows from intent, ambiguity and risk, and from nothing else."""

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
    if intended is Depth.READ_ONLY:
        return intended
    return Depth.PLANNED if ambiguous or risky else deepest(intended, floor)


def floor_of(request: str) -> Depth:
    return Depth.PLANNED if _ASKS_FOR_A_PLAN.search(request[:_MOST_READ]) else Depth.READ_ONLY
