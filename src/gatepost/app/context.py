"""The context, as a session, a goal and `doctor` meet it."""

from collections.abc import Iterator

from msgspec.structs import replace

from gatepost.app import App
from gatepost.app.fleet import database_url
from gatepost.config import Policy
from gatepost.config.organisation import organisations
from gatepost.context import export
from gatepost.context.composition import ContextSection, Sources, compose, installed_guidance
from gatepost.context.files import CommitFiles, Folder
from gatepost.context.fitting import Excerpt, fit, for_session
from gatepost.context.layers import PACKAGED, Owner, read_layer
from gatepost.context.project import ProjectContext, read_project
from gatepost.core.calls.gate import GateInput
from gatepost.core.error import ErrorCode, GatepostError
from gatepost.core.finding import Finding, Health
from gatepost.core.hosts.profile import profile_of
from gatepost.project.clone import Clone

GOAL_LIMIT = 60_000
_GATES_SHARE = (
    2000  # of what a host takes, for the mode's announcement and the work gate's teaching
)


def repository(app: App) -> Clone | None:
    try:
        return app.clone
    except GatepostError as error:
        if error.code != ErrorCode.NO_REPOSITORY:
            raise
        return None


def sources(app: App) -> Sources:
    """With the project's files as they are in this checkout."""
    clone = repository(app)
    trusted = app.initialised_clone is not None
    project = (
        read_project(Folder(clone.root, confined=True), trusted=trusted)
        if clone
        else ProjectContext()
    )
    return _sources(app, app.policy, project)


def briefing(app: App, gate_input: GateInput) -> str:
    return (
        for_host(app, sources(app), gate_input.event.host)[0] if app.policy.context.enabled else ""
    )


def for_host(app: App, found: Sources, host: str) -> tuple[str, list[Excerpt]]:
    limit = min(app.policy.context.limit, profile_of(host).context.takes - _GATES_SHARE)
    return for_session(compose(found, loaded_by(app, found, host)), limit)


def loaded_by(app: App, found: Sources, host: str) -> list[str]:
    folders = [app.places.home, app.clone.root] if found.project.trusted else []
    settings = (
        text
        for it in folders
        for text in Folder(it).read(profile_of(host).context.settings).values()
    )
    return found.loaded_by(host, "\n".join(settings))


def for_goal(app: App, policy: Policy, commit: str) -> list[Excerpt]:
    """The project's files come from the commit, so that no candidate writes its own agents' context."""
    if not policy.context.enabled:
        return []
    found = _sources(app, policy, read_project(CommitFiles(app.clone.git, commit)))
    if database_url(app):  # a goal's context is stored with it, where the whole fleet can read it
        found = replace(found, user=replace(found.user, texts={}))

    def pointer(part: ContextSection) -> str:
        return f"{part.origin} in commit {commit}" if part.owner is Owner.PROJECT else part.origin

    return fit(compose(found, tools=False), GOAL_LIMIT, pointer)


def context_at(app: App, policy: Policy, commit: str) -> dict[str, str]:
    return {it.part.name: it.text for it in for_goal(app, policy, commit) if it.text}


def findings(app: App) -> Iterator[Finding]:
    found = sources(app)
    for name, text in found.project.instructions.items() if found.project.trusted else ():
        again = f"gatepost context write --file {name}"
        match export.drift(text, installed_guidance(found)):
            case export.Drift.OUTDATED:
                yield Finding(
                    "context", Health.WARNING, f"The guidance in {name} is out of date.", again
                )
            case export.Drift.EDITED:
                message = (
                    f"The guidance in {name} was edited. Move your lines out of its block, and "
                    "write it again."
                )
                yield Finding("context", Health.WARNING, message, f"{again} --force")
            case export.Drift.CURRENT:
                yield Finding("context", Health.OK, f"The guidance in {name} is up to date.")
    for organisation in organisations():
        yield Finding(
            "context",
            Health.OK,
            f"{organisation.name} adds policy and guidance from {organisation.folder}",
        )


def _sources(app: App, policy: Policy, project: ProjectContext) -> Sources:
    settings = policy.context
    return Sources(
        project=project,
        organisations=tuple(
            read_layer(it.folder, Owner.ORGANISATION, it.name) for it in organisations()
        ),
        user=read_layer(app.places.config, Owner.USER, "user"),
        packaged=(read_layer(PACKAGED, Owner.PACKAGE, "gatepost"),) if settings.packaged else (),
        languages=project.languages if settings.languages is None else settings.languages,
    )
