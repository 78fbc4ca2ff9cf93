"""Where an event comes from, beyond what it says of itself."""

from collections.abc import Mapping

from msgspec import Struct, field

CHARTER_VARIABLE = "GATEPOST_CHARTER"
DEBUG_VARIABLE = "GATEPOST_DEBUG"
# What the hook passes on from its environment, beside the variables that the hosts' profiles name.
VARIABLES = (CHARTER_VARIABLE, DEBUG_VARIABLE)


class Origin(Struct, frozen=True):
    """The hook's process and environment, and how long it will wait."""

    # the hook's process, as the kernel reports the socket's peer; 0 for a call from this process
    pid: int = 0
    variables: Mapping[str, str] = field(default_factory=dict)
    patience: float = (
        0  # seconds for which the hook will wait, so that an ask can be held for an answer
    )
    # all of the hook's variables, for checks that its call starts; these are never stored
    environment: Mapping[str, str] = field(default_factory=dict)
