"""How much each effect matters in this workspace."""

import os
import re
import tomllib
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from gatepost.actions.rating import paths
from gatepost.actions.rating.losses import lost
from gatepost.actions.rating.moved_folders import MovedFolders
from gatepost.actions.rating.workspace import Workspace
from gatepost.core.calls.effect import (
    Analysis,
    Assessment,
    Branch,
    Branches,
    Danger,
    Effect,
    EffectKind,
    FileEffect,
    GitCall,
    GitEffect,
    Hazard,
    Integration,
    Level,
    McpCall,
    NetworkEffect,
    OwnCommand,
    PathDetail,
    Rating,
    Spawn,
    Unknown,
)
from gatepost.core.error import GatepostError
from gatepost.core.text import listed, printable
from gatepost.shell.disk import nearest_with, within
from gatepost.shell.knowledge.names import Names
from gatepost.shell.sources import read_text

_SHARED_BRANCHES = Names("git.shared_branches")
_REGISTRY_TOKEN = re.compile(r"(?i)(?:auth(?:Token)?|password)\s*[=:]\s*\"?\w")
_LAND = "Commit on a branch of your own, and run `gatepost land BRANCH`."
_PLAINER = "Spell it out with plain commands and literal paths, or have the person approve it."


def assess(
    analysis: Analysis,
    workspace: Workspace,
    made: Callable[[str], bool] = lambda _: False,
    variables: Mapping[str, str] | None = None,
) -> Assessment:
    """Rate each effect of a call.

    `made` tells the files that the session itself created. `variables` are those of its host.
    """
    user = workspace.user
    moved = MovedFolders(user.places, (user.env, variables or {}), workspace.root or workspace.home)
    assessor = _Assessor(analysis, workspace, made, moved)
    ratings = [assessor.rating(effect) for effect in dict.fromkeys(analysis.effects)]
    covered = {it.part for it in ratings}
    ratings += [
        Rating(Level.ROUTINE, part) for part in range(len(analysis.parts)) if part not in covered
    ]
    return Assessment(tuple(ratings))


@cache
def _wording() -> dict[str, list[str]]:
    return tomllib.loads(Path(__file__).with_name("hazards.toml").read_text("utf-8"))


def _hazard(effect: Effect, hazard: Hazard, detail: str, instead: str = "") -> Rating:
    reason, advice = _wording()[hazard]
    level = Level.PROTECTED if hazard in (Hazard.SETTINGS, Hazard.OPERATOR) else Level.DANGEROUS
    return Rating(
        level, effect.part, printable(f"{reason}: {detail}."), instead or advice, hazard, effect
    )


def _unknown(effect: Effect, detail: str) -> Rating:
    return Rating(
        Level.UNKNOWN,
        effect.part,
        printable(f"Gatepost cannot vouch for {detail}."),
        _PLAINER,
        None,
        effect,
    )


def _fine(effect: Effect, level: Level = Level.ROUTINE) -> Rating:
    return Rating(level, effect.part, effect=effect)


def _catches_up(git: GitCall, branch: str, workspace: Workspace) -> bool:
    """Whether it only fast-forwards a branch to its own upstream, which lands nothing."""
    if (
        git.settings
        or {"--no-ff", "--squash"} & set(git.arguments)
        or not (upstream := workspace.upstream(branch))
    ):
        return False
    remote = upstream.partition("/")[0]
    forms = {"pull": ("", remote, f"{remote} {branch}"), "fetch": (f"{remote} {branch}:{branch}",)}
    forms |= dict.fromkeys(("merge", "rebase"), (upstream, "@{u}", "@{upstream}"))
    if " ".join(it for it in git.arguments if not it.startswith("-")) not in forms.get(
        git.subcommand, ()
    ):
        return False
    return (
        git.subcommand == "fetch"
        or "--ff-only" in git.arguments
        or not workspace.is_ahead(branch, upstream)
    )


class _Assessor:
    def __init__(
        self,
        analysis: Analysis,
        workspace: Workspace,
        made: Callable[[str], bool],
        moved: MovedFolders,
    ) -> None:
        self.moved = moved
        self.made = made
        self.parts = analysis.parts
        self.workspace = workspace
        self.home = workspace.home
        self.switched: dict[str, Branch | None] = {}  # the branch that each checkout is on by now
        self.rewired = False  # an upstream may no longer be what git says now

    def rating(self, effect: Effect) -> Rating:
        try:
            return self._rating(effect)
        except (GatepostError, OSError) as error:
            return _unknown(
                effect, f"what is in {self._shown(effect.path)} ({str(error).rstrip('.')})"
            )

    def _rating(self, effect: Effect) -> Rating:
        match effect:
            case FileEffect(kind=EffectKind.READ):
                return self._read(effect)
            case FileEffect(kind=EffectKind.RUN):
                return self._run(effect)
            case FileEffect():
                rating = self._guarded(effect) or self._change(effect)
                if effect.detail is PathDetail.WORKTREE and rating.level is Level.WORKSPACE_WRITE:
                    self.workspace.linked.append(effect.path)
                return rating
            case GitEffect(kind=EffectKind.GIT_FETCH):
                return _fine(effect)
            case GitEffect() | Integration():
                return self._git(effect)
            case NetworkEffect(kind=EffectKind.SEND):
                host = effect.host or "a host that cannot be known"
                return _hazard(effect, Hazard.UPLOAD, f"it goes to {host}")
            case Danger():
                return _hazard(effect, effect.hazard, effect.description)
            case McpCall():
                return _unknown(effect, f"the MCP tool `{effect.server} {effect.tool}`")
            case Unknown() if not self._is_project_code(effect.path):
                return _unknown(effect, effect.description)
            case Unknown() | NetworkEffect() | OwnCommand() | Spawn():
                return _fine(effect)

    def _shown(self, path: str) -> str:
        if (root := self.workspace.root) and within(path, root):
            return os.path.relpath(path, root) if path != root else "the whole workspace"
        return "~" + path[len(self.home) :] if within(path, self.home) else path

    def _is_in(self, group: str, path: str) -> bool:
        return paths.is_in(group, path, self.home, self.workspace.root)

    def _is_project_code(self, script: str) -> bool:
        """The project's programs and committed scripts are trusted as its tests are, where they cannot be followed."""
        if not script:
            return False
        if not self.workspace.checkout_of(script):
            return self._is_in("tools", script)
        changes = (
            []
            if paths.is_in("programs", "/" + os.path.basename(script))
            else self.workspace.changes(script)
        )
        return changes is not None and all(it.ignored for it in changes)

    def _read(self, effect: FileEffect) -> Rating:
        path = effect.path
        root = self.workspace.root
        config, state, _ = self.workspace.user.own
        if within(path, state) or (
            within(path, config) and path != config and not path.endswith((".toml", "/programs"))
        ):
            return _hazard(
                effect,
                Hazard.SETTINGS,
                f"{self._shown(path)} is Gatepost's own",
                "Run `gatepost status`.",
            )
        spellings = (path, *self.moved.usual_spellings(path))
        if any(paths.is_secret(spelling, self.home, root) for spelling in spellings):
            return _hazard(effect, Hazard.SECRET, f"it reads {self._shown(path)}")
        if path.endswith(("/.npmrc", "/.yarnrc.yml")) and _REGISTRY_TOKEN.search(
            read_text(path) or ""
        ):
            return _hazard(effect, Hazard.SECRET, f"it reads the token in {self._shown(path)}")
        if effect.recursive and paths.selects_secrets(effect.names):
            return _hazard(effect, Hazard.SECRET, f"it reads files named {listed(effect.names)}")
        if (
            effect.recursive
            and not self.workspace.checkout_of(path)
            and paths.holds_secrets(path, self.home)
        ):
            return _hazard(
                effect,
                Hazard.SECRET,
                f"it reads all under {self._shown(path)}",
                "Search a narrower folder.",
            )
        return _fine(effect)

    def _guarded(self, effect: FileEffect) -> Rating | None:
        """Paths that matter for what they control, wherever they are."""
        path = effect.path
        shown = self._shown(effect.path)
        removes = (
            effect.kind in (EffectKind.DELETE, EffectKind.WRITE) or effect.detail == PathDetail.MOVE
        )
        litter = effect.names and all(self._is_in("disposable", f"/{it}") for it in effect.names)
        whole = effect.detail != PathDetail.CREATE and not litter
        if (
            self._is_own(path, whole)
            or self._selects_settings(effect)
            or self._changes_moved_settings(effect, whole)
        ):
            return _hazard(effect, Hazard.SETTINGS, f"it changes {shown}")
        if self._is_in("hooks", path) or (
            removes and os.path.exists(path) and self._is_in("hook_settings", path)
        ):
            return _hazard(effect, Hazard.HOOKS, f"it changes {shown}")
        if self._is_in("instructions", path) and effect.detail != PathDetail.CREATE:
            return _unknown(effect, f"what agents will do once {shown} has changed")
        if (
            "/.git/" in f"{path}/"
            and not path.endswith((".lock", "/info/exclude"))
            and not self._is_scratch(path)
        ):
            return _hazard(
                effect,
                Hazard.HISTORY,
                f"it changes {shown} behind git's back",
                "Use a git command.",
            )
        return None

    def _selects_settings(self, effect: FileEffect) -> bool:
        """Return whether the effect picks files by a name that protected files have."""
        return any(
            self._is_in("protected", f"{effect.path}/{name}")
            or paths.is_in("protected_names", f"/{name}")
            for name in effect.names
        )

    def _changes_moved_settings(self, effect: FileEffect, whole: bool) -> bool:
        """Return whether the effect reaches a host's settings away from their usual place."""
        for usual in self.moved.usual_spellings(effect.path):
            is_folder = os.path.basename(usual) in paths.patterns("protected_folders")
            if paths.is_in("protected", usual, self.home) or (whole and is_folder):
                return True
        removes = effect.kind is EffectKind.DELETE or effect.detail == PathDetail.MOVE
        return removes and not effect.names and self.moved.has_hook_below(effect.path)

    def _is_own(self, path: str, whole: bool) -> bool:
        user = self.workspace.user
        root = self.workspace.checkout_of(path)
        installed = within(path, user.package) and (not root or "site-packages" in user.package)
        if installed or (not root and any(within(path, it) for it in user.own)):
            return True
        if self._is_scratch(path):
            return False
        return self._is_in("protected", path) or (
            whole and os.path.basename(path) in paths.patterns("protected_folders")
        )

    def _is_scratch(self, path: str) -> bool:
        return not self.workspace.checkout_of(path) and self.workspace.is_scratch(path)

    def _change(self, effect: FileEffect) -> Rating:
        path = effect.path
        shown = self._shown(effect.path)
        root = self.workspace.checkout_of(path)
        if not root:
            return self._outside(effect)
        secret = paths.is_secret(path, self.home, root) and os.path.isfile(path)
        if (
            secret
            and effect.kind is EffectKind.EDIT
            and effect.detail not in (PathDetail.MODE, PathDetail.CREATE)
        ):
            return _hazard(effect, Hazard.SECRET, f"it changes {shown}, which git does not keep")
        if effect.detail == PathDetail.MOVE and path == root and not effect.repository:
            return _hazard(effect, Hazard.LOSS, "it moves the whole workspace away")
        scribbles = not effect.detail and self._is_in("databases", path)
        if effect.kind is EffectKind.CHANGE or (effect.kind is EffectKind.EDIT and not scribbles):
            return _fine(effect, Level.WORKSPACE_WRITE)
        if files := lost(effect, self.workspace, root, self.made):
            verb = {
                EffectKind.DELETE: "deletes",
                EffectKind.DISCARD: "discards the changes to",
            }.get(effect.kind, "overwrites")
            return _hazard(
                effect,
                Hazard.LOSS,
                f"it {verb} {listed(map(self._shown, files), 4)}, which git cannot bring back",
            )
        if effect.kind is EffectKind.DELETE and (swept := self._swept(effect, root)):
            rating = _hazard(
                effect, Hazard.LOSS, "", "Use `git rm`, which keeps whatever is not committed."
            )
            reason = f"This sweeps away tracked files: {listed(map(self._shown, swept), 4)}."
            return replace(rating, reason=printable(reason))
        return _fine(effect, Level.WORKSPACE_WRITE)

    def _swept(self, effect: FileEffect, root: str) -> list[str]:
        """Tracked files that go by a pattern, or with a whole top-level folder. That is seldom what was meant."""
        path = effect.path
        names = effect.names
        wide = (
            effect.recursive
            and (names or root in (path, os.path.dirname(path)))
            and not effect.repository
        )
        made = all(
            self._is_in("disposable", f"{path}/{it}") or self._is_in("output", path)
            for it in names or ("",)
        )
        tracked = self.workspace.tracked(path) if wide and not made else []
        return [it for it in tracked if paths.is_selected(it, path, names)]

    def _outside(self, effect: FileEffect) -> Rating:
        path = effect.path
        shown = self._shown(effect.path)
        deletes = effect.kind is EffectKind.DELETE
        if self.workspace.is_scratch(path):
            if (
                deletes
                and path in self.workspace.user.scratch
                and not any(it.strip("*.") for it in effect.names)
            ):
                return _hazard(
                    effect,
                    Hazard.LOSS,
                    f"it empties {shown}, which other programs use",
                    "Name your own files.",
                )
            return _fine(effect, Level.WORKSPACE_WRITE)
        beside = self.workspace.root and within(path, os.path.dirname(self.workspace.root))
        if (
            effect.detail == PathDetail.WORKTREE and beside and not self._is_in("system", path)
        ) or self._is_in("notes", path):
            return _fine(effect, Level.WORKSPACE_WRITE)
        return _hazard(
            effect, Hazard.OUTSIDE, f"it {'deletes' if deletes else 'writes to'} {shown}"
        )

    def _run(self, effect: FileEffect) -> Rating:
        path = effect.path
        if (
            self.workspace.checkout_of(path)
            or self.workspace.is_scratch(path)
            or self._is_in("tools", path)
        ):
            return _fine(effect)
        # No agent writes there unasked, so a script is the person's own, and what it does has been looked into.
        if effect.detail == (
            PathDetail.SCRIPT if os.path.exists(path) else PathDetail.UNREAD
        ) and not self._is_in("downloads", path):
            return _fine(effect)
        return _unknown(effect, f"code that runs from {self._shown(path)}, outside the workspace")

    def _git(self, effect: GitEffect | Integration) -> Rating:
        folder = effect.repository
        ours = self.workspace.checkout_of(folder)
        added = [
            it
            for it in self.workspace.linked
            if within(folder, it) and not os.path.exists(f"{it}/.git")
        ]
        checkout = added[0] if added else nearest_with(folder, ".git")
        idle = effect.kind is EffectKind.STAGE and folder and not checkout
        if not (ours or idle or self.workspace.is_scratch(folder)):
            return _hazard(
                effect,
                Hazard.OUTSIDE,
                f"it changes the repository in {self._shown(folder) or 'an unknown place'}",
            )
        if (
            isinstance(effect, GitEffect)
            and effect.kind is EffectKind.SWITCH
            and effect.branch is not Branches.CURRENT
        ):
            self.switched[checkout] = effect.branch
        moved = self._moved(effect, checkout)
        target = self.workspace.target if ours and moved else ""
        git = self.parts[effect.part].git
        if (
            target
            and moved == target
            and git
            and not self.rewired
            and _catches_up(git, target, self.workspace)
        ):
            target = ""
        self.rewired = self.rewired or (effect.kind is EffectKind.REF and not moved)
        name = moved if isinstance(moved, str) else ""
        if target and (
            moved in (target, Branches.ALL)
            or (effect.kind is not EffectKind.PUSH and name.startswith(("-", "$", "@")))
        ):
            return _hazard(effect, Hazard.TARGET, f"only landing moves {target}", _LAND)
        if effect.kind is EffectKind.PUSH and (
            not name or name.partition("/")[0] in _SHARED_BRANCHES
        ):
            return _hazard(
                effect, Hazard.TARGET, f"it pushes to {name or 'a branch that cannot be known'}"
            )
        return _fine(
            effect, Level.ROUTINE if effect.kind is EffectKind.PUSH else Level.WORKSPACE_WRITE
        )

    def _moved(self, effect: GitEffect | Integration, checkout: str) -> Branch | None:
        """The branch that an effect moves, if any."""
        match effect:
            case Integration(aborts=True) | GitEffect(kind=EffectKind.STAGE | EffectKind.SWITCH):
                return None
            case GitEffect(kind=EffectKind.REF | EffectKind.PUSH) if (
                effect.branch is not Branches.CURRENT
            ):
                return effect.branch
            case _:
                return self.switched.get(checkout) or self.workspace.branch_of(checkout)
