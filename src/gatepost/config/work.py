"""The settings of the work gate."""

from typing import Annotated

from msgspec import Meta

from gatepost.config.section import Seconds, Section, about


class WorkSettings(Section, frozen=True):
    """`[work]`: whether the work gate is on, and its waits."""

    enabled: Annotated[bool, about("false leaves just the action gate in live sessions")] = True
    idle: Annotated[
        Seconds, about("seconds of silence after which a session yields its checkout and its work")
    ] = 900
    wait: Annotated[
        float,
        Meta(ge=0),
        about("seconds after which an agent's verify returns, and goes on by itself"),
    ] = 45
