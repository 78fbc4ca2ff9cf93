"""The settings of the work gate."""

from typing import Annotated, Literal

from msgspec import Meta

from gatepost.config.section import Seconds, Section, about


class WorkSettings(Section, frozen=True):
    """`[work]`: whether the work gate is on, how work opens, and its waits."""

    enabled: Annotated[bool, about("false leaves just the action gate in live sessions")] = True
    open: Annotated[
        Literal["implicit", "explicit"],
        about("whether a change opens work and a commit verifies, or the agent has to call both"),
    ] = "implicit"
    idle: Annotated[
        Seconds, about("seconds of silence after which a session yields its checkout and its work")
    ] = 900
    wait: Annotated[
        float,
        Meta(ge=0),
        about("seconds for which an agent's commit or verify waits for the checks, which go on"),
    ] = 45

    @property
    def is_implicit(self) -> bool:
        return self.open == "implicit"
