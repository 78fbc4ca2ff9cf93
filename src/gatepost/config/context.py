from typing import Annotated, Literal

from msgspec import Meta

from gatepost.config.section import Count, Section

Language = Literal["python", "typescript", "rust", "go", "java"]


class Context(Section, frozen=True):
    enabled: bool = True  # give agents the context at all
    limit: Annotated[int, Meta(ge=1000)] = (
        8000  # bytes for a live session; a host that takes less gets less
    )
    packaged: bool = (
        True  # include the digest, language profiles and skills that come with Gatepost
    )
    languages: tuple[Language, ...] | None = (
        None  # the profiles to give; by default, those that manifests show
    )
    staged_days: Count = 14  # days after which a staged fact that nobody has accepted is dropped
