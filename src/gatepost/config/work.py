from typing import Annotated

from msgspec import Meta

from gatepost.config.section import Seconds, Section


class WorkSettings(Section, frozen=True):
    enabled: bool = True  # false leaves just the action gate in live sessions
    idle: Seconds = 900  # seconds of silence after which a session yields its checkout and its work
    wait: Annotated[float, Meta(ge=0)] = (
        45  # seconds after which an agent's verify returns, and goes on by itself
    )
