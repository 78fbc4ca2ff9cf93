from typing import Annotated

from msgspec import Meta, field

from gatepost.config.section import Count, Seconds, Section
from gatepost.core.calls.mode import Mode

HostModel = Annotated[str, Meta(pattern="^[^/ ]+/[^ ]+$")]  # PROVIDER/ID


class Models(Section, frozen=True):
    retries: Annotated[int, Meta(ge=0)] = (
        4  # of one request, after a rate limit, an outage or a broken stream
    )
    turns: Count = 200  # replies that a model may give to one brief
    modes: dict[Mode, HostModel] = field(
        default_factory=dict
    )  # the model that a live session uses in each mode


class Vertex(Section, frozen=True):
    project: str = ""  # absent: GOOGLE_CLOUD_PROJECT, or else the credentials' own
    region: str = ""  # for a model that has none; absent: GOOGLE_CLOUD_LOCATION, or else "global"
    base_url: str = ""  # a private endpoint that stands in for Google's
    models: dict[str, str] = field(
        default_factory=dict
    )  # each model's region; these are the ones that Pi is offered


class Web(Section, frozen=True):
    enabled: bool = (
        True  # offer search and fetch to bound models and to Pi, once the extra is installed
    )
    searxng: str = ""  # the address of a SearXNG server; absent: public search engines


class JudgeSettings(Section, frozen=True):
    timeout: Annotated[Seconds, Meta(le=90)] = (
        30  # after which the person is asked; a hook cannot wait much longer
    )
