"""Gathering what the pipeline needs to know of an action."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from gatepost.actions.allow_rules import AllowMatcher
from gatepost.actions.call import AssessedCall
from gatepost.actions.host_rules import HostRules, file_of_rule, host_rules
from gatepost.actions.rating.assess import assess
from gatepost.actions.rating.workspace import Workspace, Workspaces
from gatepost.actions.rules import Anchors
from gatepost.config import Policy
from gatepost.core.calls.action import Action
from gatepost.core.calls.effect import Analysis, Assessment
from gatepost.core.calls.mode import Mode
from gatepost.shell.analysis import Surroundings, analyse
from gatepost.system.places import Places


class Analyser:
    """Turns an action into a call for the pipeline. It changes nothing and asks nobody."""

    def __init__(self, places: Places, env: Mapping[str, str]) -> None:
        self._env = env
        self._surroundings = Surroundings.of(places, env)
        self._workspaces = Workspaces(places, env)

    def analyse(self, action: Action, downloads: Sequence[str] = ()) -> Analysis:
        return analyse(action, self._surroundings, downloads)

    def workspace(self, directory: str, cwd: str) -> Workspace:
        """Return the workspace of a call that is run in `cwd`, by a session of `directory`.

        That is the session's own, unless `cwd` is in a repository inside it or linked to it.
        """
        own = self._workspaces.at(directory)
        if cwd == directory:
            return own
        there = self._workspaces.at(cwd)
        if there.repository in ("", own.repository):
            return own
        if own.checkout_of(there.repository) or Path(cwd).is_relative_to(directory):
            return there
        return own

    def call(
        self,
        action: Action,
        analysis: Analysis,
        workspace: Workspace,
        policy: Policy,
        mode: Mode,
        host: str = "",
        variables: Mapping[str, str] | None = None,
        made: Callable[[str], bool] = lambda _: False,
    ) -> AssessedCall:
        anchors = Anchors(workspace.root or action.cwd, workspace.home)

        def alone(other: Action) -> Assessment:
            return assess(self.analyse(other, analysis.downloads_used), workspace, made, variables)

        def theirs() -> HostRules:
            return host_rules(host, Path(anchors.root), {**self._env, **(variables or {})})

        return AssessedCall(
            action=action,
            analysis=analysis,
            assessment=assess(analysis, workspace, made, variables),
            policy=policy,
            mode=mode,
            workspace=workspace,
            anchors=anchors,
            allow=AllowMatcher(action, analysis, anchors, alone),
            host=host,
            read_host_rules=theirs,
        )

    def file_of_host_rule(self, call: AssessedCall, variables: Mapping[str, str], rule: str) -> str:
        """Return the file in which the call's host has a rule."""
        return file_of_rule(call.host, Path(call.anchors.root), {**self._env, **variables}, rule)


def policy_root(workspace: Workspace) -> str:
    """The directory whose policy applies."""
    return workspace.repository or workspace.home
