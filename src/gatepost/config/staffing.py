from typing import Annotated, Literal

from msgspec import Meta, field

from gatepost.config.section import Count, Section

Standing = Literal["scout", "researcher", "verifier", "worker", "smart-worker", "session"]


class Staffing(Section, frozen=True):
    kinds: dict[str, Standing] = field(default_factory=dict)  # what a host's other helpers count as, by name or pattern
    most: Count = 8  # helpers that one session may have delegated to at once
    wait: Annotated[float, Meta(ge=0)] = 100  # an agent's wait for a helper, or for an answer, returns after this long
    peers: bool = False  # whether sessions that the person has linked may send each other messages
