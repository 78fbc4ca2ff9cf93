"""Fits the context to its reader: a host's live session, or the agents of a goal."""

from collections.abc import Sequence
from pathlib import Path

from gatepost.context.composition import ContextSection, Sources, compose
from gatepost.context.files import Folder
from gatepost.context.fitting import Excerpt, fit, for_session
from gatepost.context.layers import Owner
from gatepost.core.hosts.profile import profile_of

GOAL_LIMIT = 60_000
# The part of what a host takes that is left for the mode's announcement and the work gate.
_GATES_SHARE = 2000


def for_host(
    sources: Sources, host: str, already_loaded: list[str], limit: int
) -> tuple[str, list[Excerpt]]:
    """Return what a session of the host is told, whole and by part."""
    room = profile_of(host).context.takes - _GATES_SHARE
    return for_session(compose(sources, already_loaded), min(limit, room))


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
