"""Gathers the sources of the context, and binds `context.delivery` to them."""

from pathlib import Path

from msgspec.structs import replace

from gatepost.app import App
from gatepost.app.fleet import database_url
from gatepost.config import Policy
from gatepost.config.organisation import organisations
from gatepost.context import delivery
from gatepost.context.composition import Sources
from gatepost.context.files import CommitFiles, Folder
from gatepost.context.fitting import Excerpt
from gatepost.context.layers import PACKAGED, Owner, read_layer
from gatepost.context.project import ProjectContext, read_project


def sources(app: App) -> Sources:
    """Return the sources, with the project's files as they are in this checkout."""
    project = ProjectContext()
    if app.repository:
        files = Folder(app.repository.root, confined=True)
        project = read_project(files, trusted=app.initialised_clone is not None)
    return _sources(app, app.policy, project)


def for_host(app: App, found: Sources, host: str) -> tuple[str, list[Excerpt]]:
    """Return what a session of the host is told, whole and by part."""
    settings = app.policy.context
    if not app.policy.work.is_implicit:
        settings = replace(settings, in_full=True)
    return delivery.for_host(found, host, loaded_by(app, found, host), settings)


def loaded_by(app: App, found: Sources, host: str) -> list[str]:
    """Return the instruction files that the host loads by itself."""
    folders: list[Path] = []
    if found.project.trusted:
        folders = [app.places.home, app.clone.root]
    return delivery.loaded_by(found, host, folders)


def for_goal(app: App, policy: Policy, commit: str) -> list[Excerpt]:
    """Return what a goal's agents are told.

    The project's files come from the commit, so that no candidate writes its own agents' context.
    """
    if not policy.context.enabled:
        return []
    found = _sources(app, policy, read_project(CommitFiles(app.clone.git, commit)))
    if database_url(app):  # a goal's context is stored with it, where the whole fleet can read it
        found = replace(found, user=replace(found.user, texts={}))
    return delivery.for_goal(found, commit)


def context_at(app: App, policy: Policy, commit: str) -> dict[str, str]:
    """Return the texts of `for_goal` by name, as a goal stores them."""
    excerpts = for_goal(app, policy, commit)
    return {excerpt.part.name: excerpt.text for excerpt in excerpts if excerpt.text}


def _sources(app: App, policy: Policy, project: ProjectContext) -> Sources:
    settings = policy.context
    organisation_layers = tuple(
        read_layer(organisation.folder, Owner.ORGANISATION, organisation.name)
        for organisation in organisations()
    )
    return Sources(
        project=project,
        organisations=organisation_layers,
        user=read_layer(app.places.config, Owner.USER, "user"),
        packaged=(read_layer(PACKAGED, Owner.PACKAGE, "gatepost"),) if settings.packaged else (),
        languages=project.languages if settings.languages is None else settings.languages,
    )
