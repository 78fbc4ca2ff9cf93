"""The settings of a session's helpers."""

from typing import Annotated, Literal

from msgspec import Meta, field

from gatepost.config.section import Count, Section, about

CountsAs = Literal["scout", "researcher", "verifier", "worker", "smart-worker", "session"]


class Staffing(Section, frozen=True):
    """`[staffing]`: how many helpers a session may have, and what each counts as."""

    kinds: Annotated[
        dict[str, CountsAs],
        about(
            "the role whose limits hold for a kind of your host's helpers, by name or pattern; "
            "others count as the `session`"
        ),
    ] = field(default_factory=dict)
    most: Annotated[Count, about("helpers that one session may have delegated to at once")] = 8
    wait: Annotated[
        float,
        Meta(ge=0),
        about(
            "seconds after which an agent's wait for a helper, or for an answer, returns; the "
            "helper carries on"
        ),
    ] = 100
    peers: Annotated[
        bool, about("whether sessions that you have linked may send each other messages")
    ] = False
