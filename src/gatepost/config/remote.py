from typing import Annotated

from msgspec import Meta

from gatepost.config.section import Section


class Remote(Section, frozen=True):
    relay: str = ""  # its ws:// or wss:// address; read from the user's config alone
    code_lifetime: Annotated[float, Meta(gt=0, le=3600)] = 600  # seconds; read from the user's config alone
    hold: Annotated[float, Meta(ge=0, le=100)] = 100  # seconds for which a call waits for a connected device
