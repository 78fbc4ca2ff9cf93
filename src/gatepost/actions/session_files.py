"""What a session's earlier calls left on disk: its own files, and code from the network."""

import os
from collections.abc import Callable

from gatepost.actions.call import AssessedCall
from gatepost.actions.rating.tools import call_key
from gatepost.actions.rating.workspace import Workspace
from gatepost.core.calls.action import Action
from gatepost.core.calls.effect import EffectKind, Hazard, PathDetail
from gatepost.ledger import Database
from gatepost.ledger.user.session_files import FileOrigin, SessionFileTable
from gatepost.shell.disk import within


class SessionFiles:
    """Remembers the files that one session made, which it may delete, and those that it downloaded."""

    def __init__(self, database: Database, session: str) -> None:
        self._table = SessionFileTable(database, session)

    @property
    def downloads(self) -> list[str]:
        return self._table.paths(FileOrigin.DOWNLOADED)

    def made(self, path: str) -> bool:
        """Return whether the session created a file, and nothing else has changed it since."""
        stamp = self._table.stamp(path)
        return bool(stamp) and stamp == _stamp(path)

    def expect(self, call: AssessedCall) -> None:
        """Take note of a call that may be about to run."""
        analysis = call.analysis
        if analysis.only_looks and not analysis.downloads_used and not analysis.downloads:
            return
        written = {
            effect.path
            for effect in analysis.file_effects
            if effect.kind in (EffectKind.WRITE, EffectKind.EDIT) and not effect.recursive
        }
        if written:
            for path in written.intersection(self.downloads):
                if not os.path.lexists(path):
                    self._table.remove(FileOrigin.DOWNLOADED, path)
        self._expect_downloads(call)
        # After a move, or a loss that the person agreed to, a new file may be their only copy.
        moves = any(effect.detail is PathDetail.MOVE for effect in analysis.file_effects)
        if call.assessment.approved and not moves:
            self._expect_own(call, written)

    def _expect_own(self, call: AssessedCall, written: set[str]) -> None:
        in_workspace = filter(call.workspace.checkout_of, written)
        own = [path for path in in_workspace if not os.path.lexists(path) or self.made(path)]
        if not own:
            return
        key = call_key(call.action)
        for path in own:
            self._table.put(FileOrigin.MADE, path, call=key, stamp=_stamp(path))

    def _expect_downloads(self, call: AssessedCall) -> None:
        for path in call.analysis.downloads:
            if not _holds_more(path, call.workspace):
                self._table.put(FileOrigin.DOWNLOADED, path)
        if any(rating.hazard is Hazard.DOWNLOAD for rating in call.assessment.ratings):
            for path in call.analysis.downloads_used:
                self._table.put(FileOrigin.DOWNLOADED, path, call=call_key(call.action))

    def follow(self, action: Action, *, from_host: Callable[[], bool]) -> None:
        """Take note that a call has run. If it asked about a download, the person accepted that."""
        waiting = self._table.waiting_for(call_key(action))
        if not waiting or not from_host():
            return
        for origin, path in waiting:
            stamp = _stamp(path)
            if origin is FileOrigin.MADE and stamp:
                self._table.put(origin, path, stamp=stamp)
            else:
                self._table.remove(origin, path)


def _stamp(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    status = os.stat(path)
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"


def _holds_more(path: str, workspace: Workspace) -> bool:
    """Return whether a folder holds more than what is unpacked into it, as the project and /tmp do."""
    shared = any(
        within(folder, path)
        for folder in (workspace.root, workspace.home, *workspace.user.scratch)
        if folder
    )
    return shared or bool(workspace.checkout_of(path) and workspace.tracked(path))
