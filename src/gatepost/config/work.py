from typing import Annotated

from msgspec import Meta

from gatepost.config.section import Seconds, Section


class Work(Section, frozen=True):
    enabled: bool = True  # false leaves just the action gate in live sessions
    idle: Seconds = 900  # a session that has been silent this long yields its checkout and its work
    wait: Annotated[float, Meta(ge=0)] = 45  # an agent's verify returns after this long, and goes on in the background
