from typing import Annotated, Literal

from msgspec import Meta

from gatepost.config.section import Count, Section

Language = Literal["python", "typescript", "rust", "go", "java"]


class Context(Section, frozen=True):
    enabled: bool = True  # give agents the context at all
    limit: Annotated[int, Meta(ge=1000)] = 8000  # bytes for a live session; a host that takes less gets less
    packaged: bool = True  # include the digest, language profiles and skills that come with Gatepost
    languages: tuple[Language, ...] | None = None  # instead of those that the repository's manifests show
    staged_days: Count = 14  # a staged fact that nobody accepts is dropped after so long
