"""Rating what git does to a repository, above all which branch it moves."""

import os
from collections.abc import Sequence

from gatepost.actions.rating import ratings
from gatepost.actions.rating.checkout_state import pushed_to, resolved_by_hand
from gatepost.actions.rating.workspace import Workspace
from gatepost.core.calls.effect import (
    Branch,
    Branches,
    CommandPart,
    EffectKind,
    GitCall,
    GitEffect,
    Hazard,
    Integration,
    Rating,
)
from gatepost.core.text import listed
from gatepost.shell.disk import nearest_with, within
from gatepost.shell.knowledge.names import Names

_SHARED_BRANCHES = Names("git.shared_branches")
_INDIRECT_NAMES = ("-", "$", "@")  # such as `-`, `$BRANCH` and `@{-1}`, which may be any branch
_LAND = "Commit on a branch of your own, and land that (tool: land)."
_FINISH = "Stage the resolved files and use `--continue`, or copy them aside first."


class GitRater:
    """Rates the git effects of one call, in order.

    It follows each switch, so that `git switch main && git commit` is seen to move main.
    """

    def __init__(self, parts: Sequence[CommandPart], workspace: Workspace) -> None:
        self._parts = parts
        self._workspace = workspace
        self._switched: dict[str, Branch | None] = {}  # by checkout
        self._upstreams_changed = False  # an upstream may no longer be what git says now

    def rate(self, effect: GitEffect | Integration) -> Rating:
        if effect.kind is EffectKind.GIT_FETCH:
            return ratings.routine(effect)
        workspace = self._workspace
        folder = effect.repository
        checkout = self._checkout_at(folder)
        in_workspace = bool(workspace.checkout_of(folder))
        has_nothing_to_stage = effect.kind is EffectKind.STAGE and folder and not checkout
        if not (in_workspace or has_nothing_to_stage or workspace.is_scratch(folder)):
            what = f"it changes the repository in {workspace.shown(folder) or 'an unknown place'}"
            return ratings.dangerous(effect, Hazard.OUTSIDE, what)

        self._follow(effect, checkout)
        resolved = self._resolved_by_hand(effect, checkout)
        if resolved:
            shown = listed(map(workspace.shown, resolved))
            what = f"it discards the edits to {shown} that were made since git stopped"
            return ratings.dangerous(effect, Hazard.LOSS, what, instead=_FINISH)

        moved = self._moved_by(effect, checkout)
        if effect.kind is EffectKind.PUSH and moved and isinstance(moved, str):
            moved = self._destination(effect, moved, checkout)
        if in_workspace and moved and self._moves_target(effect, moved):
            what = f"only landing moves {workspace.target}"
            return ratings.dangerous(effect, Hazard.TARGET, what, instead=_LAND)
        if effect.kind is EffectKind.PUSH:
            return _rate_push(effect, moved)
        return ratings.workspace_write(effect)

    def _resolved_by_hand(self, effect: GitEffect | Integration, checkout: str) -> list[str]:
        git = self._parts[effect.part].git
        if not git or not isinstance(effect, Integration):
            return []
        return resolved_by_hand(git, checkout, self._workspace)

    def _destination(self, effect: GitEffect | Integration, branch: str, checkout: str) -> Branch:
        """Return the branch that matters most among those that a push of `branch` moves."""
        git = self._parts[effect.part].git
        if not git or not os.path.exists(f"{checkout}/.git"):
            return branch
        started_from = self._started_from(branch, effect.part)
        destinations = pushed_to(branch, git, checkout, self._workspace, started_from)
        for name in destinations:
            if not isinstance(name, str) or name == self._workspace.target or _is_shared(name):
                return name
        return branch

    def _started_from(self, branch: str, before: int) -> str:
        """Return `main` if an earlier part of the call makes the branch from `origin/main`."""
        for part in self._parts[:before]:
            git = part.git
            if not git or branch not in git.arguments or "--no-track" in git.arguments:
                continue
            for word in git.arguments:
                remote, _, name = word.rpartition("=")[2].partition("/")
                if remote in ("origin", "upstream"):
                    return name
        return ""

    def _checkout_at(self, folder: str) -> str:
        """Return the checkout that holds a folder, even if this very call adds that checkout."""
        for checkout in self._workspace.linked:
            if within(folder, checkout) and not os.path.exists(f"{checkout}/.git"):
                return checkout
        return nearest_with(folder, ".git")

    def _follow(self, effect: GitEffect | Integration, checkout: str) -> None:
        """Take note of what an effect means for the later ones."""
        match effect:
            case GitEffect(kind=EffectKind.SWITCH) if effect.branch is not Branches.CURRENT:
                self._switched[checkout] = effect.branch
            case GitEffect(kind=EffectKind.REF, branch=None):
                self._upstreams_changed = True

    def _moved_by(self, effect: GitEffect | Integration, checkout: str) -> Branch | None:
        match effect:
            case Integration(aborts=True) | GitEffect(kind=EffectKind.STAGE | EffectKind.SWITCH):
                return None
            case GitEffect(kind=EffectKind.REF | EffectKind.PUSH, branch=branch):
                if branch is not Branches.CURRENT:
                    return branch
        return self._switched.get(checkout) or self._workspace.branch_of(checkout)

    def _moves_target(self, effect: GitEffect | Integration, moved: Branch) -> bool:
        """Return whether the effect may put commits on the target that have not landed."""
        target = self._workspace.target
        if not target:
            return False
        if moved == target:
            git = self._parts[effect.part].git
            return not git or self._upstreams_changed or not self._only_catches_up(git, target)
        if isinstance(moved, str):
            return effect.kind is not EffectKind.PUSH and moved.startswith(_INDIRECT_NAMES)
        return moved is Branches.ALL

    def _only_catches_up(self, git: GitCall, branch: str) -> bool:
        """Return whether a command only fast-forwards a branch to its own upstream."""
        if git.settings or "--no-ff" in git.arguments or "--squash" in git.arguments:
            return False
        upstream = self._workspace.upstream(branch)
        if not upstream:
            return False
        operands = " ".join(word for word in git.arguments if not word.startswith("-"))
        if operands not in _operands_that_catch_up(git.subcommand, branch, upstream):
            return False
        if git.subcommand == "fetch" or "--ff-only" in git.arguments:
            return True
        return not self._workspace.is_ahead(branch, upstream)


def _operands_that_catch_up(subcommand: str, branch: str, upstream: str) -> tuple[str, ...]:
    remote = upstream.partition("/")[0]
    match subcommand:
        case "pull":
            return ("", remote, f"{remote} {branch}")
        case "fetch":
            return (f"{remote} {branch}:{branch}",)
        case "merge" | "rebase":
            return (upstream, "@{u}", "@{upstream}")
        case _:
            return ()


def _is_shared(branch: str) -> bool:
    return branch.partition("/")[0] in _SHARED_BRANCHES


def _rate_push(effect: GitEffect | Integration, branch: Branch | None) -> Rating:
    if not branch or not isinstance(branch, str):
        return ratings.dangerous(
            effect, Hazard.TARGET, "it pushes to a branch that cannot be known"
        )
    if _is_shared(branch):
        return ratings.dangerous(effect, Hazard.TARGET, f"it pushes to {branch}")
    return ratings.routine(effect)
