from typing import Annotated, Literal

from msgspec import Meta, field

from gatepost.config.section import Count, Section

CountsAs = Literal["scout", "researcher", "verifier", "worker", "smart-worker", "session"]


class Staffing(Section, frozen=True):
    # the role whose limits hold for a kind of your host's helpers, by name or pattern; others count as the `session`
    kinds: dict[str, CountsAs] = field(default_factory=dict)
    most: Count = 8  # helpers that one session may have delegated to at once
    # seconds after which an agent's wait for a helper, or for an answer, returns; the helper carries on
    wait: Annotated[float, Meta(ge=0)] = 100
    peers: bool = False  # whether sessions that you have linked may send each other messages
