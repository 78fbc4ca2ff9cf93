"""The settings of what agents are told."""

from typing import Annotated, Literal

from msgspec import Meta

from gatepost.config.section import Count, Section, about

Language = Literal["python", "typescript", "rust", "go", "java"]


class Context(Section, frozen=True):
    """`[context]`: the guidance, skills and memory that agents get."""

    enabled: Annotated[bool, about("give agents the context at all")] = True
    limit: Annotated[
        int, Meta(ge=1000), about("bytes for a live session; a host that takes less gets less")
    ] = 8000
    packaged: Annotated[
        bool, about("include the digest, language profiles and skills that come with Gatepost")
    ] = True
    in_full: Annotated[
        bool, about("give a live session those in full, rather than their names to read them by")
    ] = False
    tools: Annotated[
        tuple[str, ...],
        about("names or patterns of Gatepost's tools to offer beside those that are in use"),
    ] = ()
    languages: Annotated[
        tuple[Language, ...] | None,
        about("the profiles to give; by default, those that manifests show"),
    ] = None
    staged_days: Annotated[
        Count, about("days after which a staged fact that nobody has accepted is dropped")
    ] = 14
