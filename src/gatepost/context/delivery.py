"""Fits the context to its reader: a host's live session, or the agents of a goal."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from gatepost.config.context import Context
from gatepost.context.composition import ContextSection, Sources, compose
from gatepost.context.files import Folder
from gatepost.context.fitting import Excerpt, fit, for_session, size
from gatepost.context.layers import Owner
from gatepost.core.hosts.profile import profile_of

GOAL_LIMIT = 60_000
# The part of what a host takes that is left for the mode's announcement and the work gate.
_GATES_SHARE = 2000


def for_host(
    sources: Sources, host: str, already_loaded: list[str], settings: Context
) -> tuple[str, list[Excerpt]]:
    """Return what a session of the host is told, whole and by part.

    This goes into each of its requests, so by default what comes with Gatepost is only named.
    """
    limit = min(settings.limit, profile_of(host).context.takes - _GATES_SHARE)
    everything = compose(sources, already_loaded)
    if settings.in_full:
        return for_session(everything, limit)
    own = replace(sources, packaged=())
    guidance = [section for section in everything if section.owner is Owner.PACKAGE]
    names = [section.name for section in guidance]
    names += [f"skill:{skill.name}" for skill in sources.skills if skill not in own.skills]
    index = f"Gatepost's `context` tool has advice on request: {', '.join(names)}" if names else ""
    text, excerpts = for_session(compose(own, already_loaded), limit - size(index) - 2)
    excerpts += [Excerpt(section, "", whole=False) for section in guidance]
    return "\n\n".join(filter(None, (text, index))), excerpts


def loaded_by(sources: Sources, host: str, folders: Sequence[Path]) -> list[str]:
    """Return the instruction files that the host loads, given its settings in the folders."""
    settings: list[str] = []
    for folder in folders:
        settings += Folder(folder).read(profile_of(host).context.settings).values()
    return sources.loaded_by(host, "\n".join(settings))


def for_goal(sources: Sources, commit: str) -> list[Excerpt]:
    """Return what a goal's agents are told, from the project's files at the commit."""

    def pointer(section: ContextSection) -> str:
        if section.owner is Owner.PROJECT:
            return f"{section.origin} in commit {commit}"
        return section.origin

    return fit(compose(sources, tools=False), GOAL_LIMIT, pointer)
