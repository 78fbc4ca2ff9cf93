"""Rating a write, an edit, a delete or a discard of files."""

import os
from collections.abc import Callable

from gatepost.actions.rating import paths, ratings
from gatepost.actions.rating.losses import lost
from gatepost.actions.rating.moved_folders import MovedFolders
from gatepost.actions.rating.workspace import Workspace
from gatepost.core.calls.effect import EffectKind, FileEffect, Hazard, Level, PathDetail, Rating
from gatepost.core.text import listed
from gatepost.shell.disk import within

_VERBS = {EffectKind.DELETE: "deletes", EffectKind.DISCARD: "discards the changes to"}
_FILES_SHOWN = 4


class ChangeRater:
    """Rates the changes to files in one call.

    Some paths matter for what they control, wherever they are. Any other change is rated by where
    it is, and in a checkout by whether git could bring back what it replaces.
    """

    def __init__(
        self, workspace: Workspace, made: Callable[[str], bool], moved: MovedFolders
    ) -> None:
        self._workspace = workspace
        self._made = made
        self._moved = moved

    def rate(self, effect: FileEffect) -> Rating:
        rating = self._of_controlling_path(effect) or self._by_place(effect)
        if effect.detail is PathDetail.WORKTREE and rating.level is Level.WORKSPACE_WRITE:
            # The rest of the call may work in the new checkout.
            self._workspace.linked.append(effect.path)
        return rating

    def _of_controlling_path(self, effect: FileEffect) -> Rating | None:
        """Rate a change to settings, commit hooks, agents' instructions or git's own files."""
        workspace = self._workspace
        path = effect.path
        shown = workspace.shown(path)
        if self._changes_safeguards(effect):
            return ratings.dangerous(effect, Hazard.SETTINGS, f"it changes {shown}")
        if self._changes_commit_hooks(effect):
            return ratings.dangerous(effect, Hazard.HOOKS, f"it changes {shown}")
        if workspace.is_in("instructions", path) and effect.detail is not PathDetail.CREATE:
            return ratings.unknown(effect, f"what agents will do once {shown} has changed")
        is_gits_own = "/.git/" in f"{path.lower()}/" and not path.endswith(
            (".lock", "/info/exclude")
        )
        if is_gits_own and not self._is_only_scratch(path):
            what = f"it changes {shown} behind git's back"
            return ratings.dangerous(effect, Hazard.HISTORY, what, instead="Use a git command.")
        return None

    def _changes_safeguards(self, effect: FileEffect) -> bool:
        """Return whether the effect reaches Gatepost itself, or a host's hooks or settings."""
        only_litter = bool(effect.names) and all(
            self._workspace.is_in("disposable", f"/{name}") for name in effect.names
        )
        reaches_contents = effect.detail is not PathDetail.CREATE and not only_litter
        return (
            self._is_gateposts_own(effect.path)
            or self._is_protected(effect.path, reaches_contents)
            or self._selects_settings(effect)
            or self._changes_moved_settings(effect, reaches_contents)
        )

    def _is_gateposts_own(self, path: str) -> bool:
        """Return whether a path is in the installed package, or Gatepost's settings or state."""
        user = self._workspace.user
        if self._workspace.checkout_of(path):
            # Gatepost's own source may be worked on. A copy that is installed there may not.
            return within(path, user.package) and "site-packages" in user.package
        return any(within(path.lower(), folder.lower()) for folder in (user.package, *user.own))

    def _is_protected(self, path: str, reaches_contents: bool) -> bool:
        if self._is_only_scratch(path):
            return False
        is_folder = os.path.basename(path) in paths.patterns("protected_folders")
        return self._workspace.is_in("protected", path) or (reaches_contents and is_folder)

    def _selects_settings(self, effect: FileEffect) -> bool:
        """Return whether the effect picks files by a name that protected files have."""
        return any(
            self._workspace.is_in("protected", f"{effect.path}/{name}")
            or paths.is_in("protected_names", f"/{name}")
            for name in effect.names
        )

    def _changes_moved_settings(self, effect: FileEffect, reaches_contents: bool) -> bool:
        """Return whether the effect reaches a host's settings away from their usual place."""
        for usual in self._moved.usual_spellings(effect.path):
            is_folder = os.path.basename(usual) in paths.patterns("protected_folders")
            if paths.is_in("protected", usual, self._workspace.home) or (
                reaches_contents and is_folder
            ):
                return True
        removes = effect.kind is EffectKind.DELETE or effect.detail is PathDetail.MOVE
        return removes and not effect.names and self._moved.has_hook_below(effect.path)

    def _changes_commit_hooks(self, effect: FileEffect) -> bool:
        """Return whether the effect changes a hook, or does away with a hook manager's settings."""
        path = effect.path
        if self._workspace.is_in("hooks", path):
            return True
        removes = effect.kind in (EffectKind.DELETE, EffectKind.WRITE)
        removes = removes or effect.detail is PathDetail.MOVE
        return removes and os.path.exists(path) and self._workspace.is_in("hook_settings", path)

    def _is_only_scratch(self, path: str) -> bool:
        return not self._workspace.checkout_of(path) and self._workspace.is_scratch(path)

    def _by_place(self, effect: FileEffect) -> Rating:
        root = self._workspace.checkout_of(effect.path)
        if root:
            return self._in_checkout(effect, root)
        if self._workspace.is_scratch(effect.path):
            return self._in_scratch(effect)
        return self._outside(effect)

    def _in_checkout(self, effect: FileEffect, root: str) -> Rating:
        workspace = self._workspace
        path = effect.path
        edits = effect.kind is EffectKind.EDIT
        edits_content = edits and effect.detail not in (PathDetail.MODE, PathDetail.CREATE)
        if edits_content and paths.is_secret(path, workspace.home, root) and os.path.isfile(path):
            what = f"it changes {workspace.shown(path)}, which git does not keep"
            return ratings.dangerous(effect, Hazard.SECRET, what)
        if effect.detail is PathDetail.MOVE and path == root and not effect.repository:
            return ratings.dangerous(effect, Hazard.LOSS, "it moves the whole workspace away")
        # Text that is added to a database's file ruins it, as an overwrite would.
        corrupts = effect.detail is None and workspace.is_in("databases", path)
        if effect.kind is EffectKind.CHANGE or (edits and not corrupts):
            return ratings.workspace_write(effect)
        return self._of_replacement(effect, root)

    def _of_replacement(self, effect: FileEffect, root: str) -> Rating:
        """Rate a change that does away with the content that is there now."""
        files = lost(effect, self._workspace, root, self._made)
        if files:
            verb = _VERBS.get(effect.kind, "overwrites")
            what = f"it {verb} {self._listed(files)}, which git cannot bring back"
            return ratings.dangerous(effect, Hazard.LOSS, what)
        files = self._swept(effect, root)
        if files:
            return ratings.dangerous(
                effect,
                Hazard.LOSS,
                self._listed(files),
                opening="This sweeps away tracked files",
                instead="Use `git rm`, which keeps whatever is not committed.",
            )
        return ratings.workspace_write(effect)

    def _swept(self, effect: FileEffect, root: str) -> list[str]:
        """Return the tracked files that a delete takes by a pattern, or with a top-level folder.

        Git could bring them back, but that is seldom what was meant.
        """
        workspace = self._workspace
        path = effect.path
        if effect.kind is not EffectKind.DELETE or not effect.recursive or effect.repository:
            return []
        is_top_level = root in (path, os.path.dirname(path))
        if not (effect.names or is_top_level) or workspace.is_in("output", path):
            return []
        if all(workspace.is_in("disposable", f"{path}/{name}") for name in effect.names or ("",)):
            return []
        return [
            file for file in workspace.tracked(path) if paths.is_selected(file, path, effect.names)
        ]

    def _in_scratch(self, effect: FileEffect) -> Rating:
        is_whole_folder = effect.path in self._workspace.user.scratch
        names_files = any(name.strip("*.") for name in effect.names)
        if effect.kind is EffectKind.DELETE and is_whole_folder and not names_files:
            what = f"it empties {self._workspace.shown(effect.path)}, which other programs use"
            return ratings.dangerous(effect, Hazard.LOSS, what, instead="Name your own files.")
        return ratings.workspace_write(effect)

    def _outside(self, effect: FileEffect) -> Rating:
        workspace = self._workspace
        path = effect.path
        is_beside = workspace.root and within(path, os.path.dirname(workspace.root))
        if (
            effect.detail is PathDetail.WORKTREE
            and is_beside
            and not workspace.is_in("system", path)
        ):
            return ratings.workspace_write(effect)
        if workspace.is_in("notes", path):
            return ratings.workspace_write(effect)
        verb = "deletes" if effect.kind is EffectKind.DELETE else "writes to"
        return ratings.dangerous(effect, Hazard.OUTSIDE, f"it {verb} {workspace.shown(path)}")

    def _listed(self, files: list[str]) -> str:
        return listed(map(self._workspace.shown, files), _FILES_SHOWN)
