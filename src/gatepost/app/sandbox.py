"""Builds the confinement of agents and checks."""

from functools import partial

from gatepost.app import App
from gatepost.config import Policy
from gatepost.confinement.lfs import LfsStore
from gatepost.confinement.repository import repository_paths
from gatepost.confinement.rules import HostPaths, RuleSources
from gatepost.confinement.sandbox import Confinement


def sandbox(app: App, policy: Policy, host_paths: HostPaths | None = None) -> Confinement:
    clone = app.initialised_clone
    bindings = [binding for role in policy.roles.values() for binding in (role, *role.fallbacks)]
    sources = RuleSources(
        env=app.env,
        places=app.places,
        workspace=policy.workspace,
        repository=partial(repository_paths, clone) if clone else list,
        ledger=clone.state if clone else None,
        keys=tuple(binding.key_env for binding in bindings if binding.key_env),
        host_paths=host_paths,
        lfs=LfsStore(clone.common, clone.lfs_store) if clone else None,
    )
    return Confinement(sources)
