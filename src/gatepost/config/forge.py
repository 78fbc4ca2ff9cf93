"""The settings of the forge."""

from typing import Annotated, Literal

from gatepost.config.section import Section, about

ForgeKind = Literal["github", "gitlab", "gitea"]


class ForgeSettings(Section, frozen=True):
    """`[forge]`: the site that serves `[land] remote`, its requests and its issues."""

    kind: Annotated[ForgeKind | None, about("absent: found from the remote")] = None
    url: Annotated[
        str, about("the project's web address, where the remote's does not lead to it")
    ] = ""
    draft: Annotated[bool, about("open requests as drafts")] = False
    labels: Annotated[tuple[str, ...], about("labels for each new request")] = ()
    reviewers: Annotated[tuple[str, ...], about("users who are asked to review it")] = ()
    label: Annotated[
        str, about("`run` and `serve` take the issues that someone with write access labels so")
    ] = ""
