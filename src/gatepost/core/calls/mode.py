"""The modes of a session, and which of them is the stricter."""

from enum import StrEnum


class Mode(StrEnum):
    """How freely a session may act."""

    PLAN = "plan"
    MANUAL = "manual"
    AUTO = "auto"
    UNATTENDED = "unattended"

    def tightens(self, other: "Mode") -> bool:
        """Whether going from `other` to this mode gives no freedom that `other` lacks."""
        return self is other or _FREEDOM[self] < _FREEDOM[other]

    @property
    def meaning(self) -> str:
        return _MEANINGS[self]


_FREEDOM = {Mode.PLAN: 0, Mode.MANUAL: 1, Mode.AUTO: 2, Mode.UNATTENDED: 2}
_MEANINGS = {
    Mode.PLAN: "only the plan draft is writable",
    Mode.MANUAL: "every change asks",
    Mode.AUTO: "routine calls run, and the rest ask",
    Mode.UNATTENDED: "routine calls run, and the rest wait in `gatepost asks`",
}
