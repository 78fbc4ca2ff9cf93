"""A confined host's own folder: its login and its settings, and none of its transcripts.

The run gets a throwaway folder in the place of the person's. The settings show in it and cannot be
written. The login is a copy, since hosts replace that file when they refresh it. A refresh spends
the old token, so each side's new login is passed to the other while the run lasts.
"""

import json
import os
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from gatepost.core.files import replace_file
from gatepost.core.hosts.profile import HostProfile
from gatepost.core.sandbox import Grant
from gatepost.hosts.headless import STAND_IN

_SECONDS_BETWEEN_LOOKS = 1
_MOST_BYTES = 1024 * 1024
# Every project that the person has opened, with what was typed there, and their servers' keys.
_NOT_OF_THE_LOGIN = ("projects", "mcpServers", "githubRepoPaths")


@contextmanager
def host_folder(host: HostProfile, env: Mapping[str, str], scratch: Path) -> Iterator[Grant]:
    """Yield what shows one run of a host its own folder. `scratch` holds that meanwhile."""
    theirs = host.folders.data.path(env)
    own = scratch / STAND_IN
    own.mkdir(mode=0o700)
    stand_ins = [(str(theirs), str(own))]
    for name in host.login.in_home:
        moved = env.get(host.folders.data.variable)
        original = theirs / name if moved else Path(env.get("HOME") or Path.home(), name)
        if _copy_account(original, own / name) and not moved:
            stand_ins.append((str(original), str(own / name)))
    settings = host.folders.settings.path(env)
    if settings != theirs:
        (scratch / "settings").mkdir()
        stand_ins.append((str(settings), str(scratch / "settings")))
    shown = [
        str(folder / entry) if not entry.startswith(("$", "~")) else entry
        for folder in dict.fromkeys([theirs, settings])
        for entry in host.confinement.settings
    ]
    logins = [_SharedLogin(theirs / name, own / name) for name in host.login.files]
    writable = [str(own)]
    keychains = Path(env.get("HOME") or Path.home(), "Library/Keychains")
    if host.login.keychain and keychains.is_dir():
        writable.append(str(keychains))  # or a refreshed login could not be saved
    with _kept_alike(logins):
        yield Grant(stand_ins=tuple(stand_ins), readable=tuple(shown), writable=tuple(writable))


def _copy_account(original: Path, copy: Path) -> bool:
    """Copy a file that mixes the account with the person's history, without the history."""
    try:
        document = json.loads(original.read_bytes())
        account = {key: document[key] for key in document if key not in _NOT_OF_THE_LOGIN}
    except (OSError, ValueError, TypeError):
        return False
    copy.write_text(json.dumps(account))
    return True


class _SharedLogin:
    """One file of the person's, and the run's copy of it."""

    def __init__(self, original: Path, copy: Path) -> None:
        self._original = original
        self._copy = copy
        self._last: bytes | None = None

    def update(self) -> None:
        """Give the side that has not changed what the other now holds. The person's side wins."""
        with suppress(OSError, ValueError):  # it is missing, or half written
            original = self._original.read_bytes()
            if original != self._last:
                self._write_copy(original)
                self._last = original
                return
            copy = self._read_copy()
            if copy != original and _is_refresh(copy, original):
                replace_file(self._original, copy)
                self._last = copy

    # The run may have put a link in the copy's place, which must not be followed from out here.
    def _read_copy(self) -> bytes:
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        with open(os.open(self._copy, flags), "rb") as file:
            return file.read(_MOST_BYTES) or b""

    def _write_copy(self, content: bytes) -> None:
        draft = self._copy.with_name(os.urandom(8).hex())
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(content)
        draft.replace(self._copy)


def _is_refresh(new: bytes, old: bytes) -> bool:
    """Return whether a login only has new values. Raises ValueError if it is half written.

    A new provider would widen what the next run gets, and a value that starts with `!` is a
    command, which the person's own session would run.
    """
    if not old.lstrip().startswith(b"{"):
        return bool(new)
    before, after = json.loads(old), json.loads(new)
    if not isinstance(after, dict) or not after:
        return False
    added = [after[key] for key in after if key not in before]
    if any(isinstance(value, dict) for value in added):
        return False
    return _commands_in(after) <= _commands_in(before)


def _commands_in(login: object) -> set[str]:
    return set(re.findall(r'"!(?:[^"\\]|\\.)*"', json.dumps(login)))


@contextmanager
def _kept_alike(logins: list[_SharedLogin]) -> Iterator[None]:
    over = threading.Event()

    def update() -> None:
        for login in logins:
            login.update()

    def watch() -> None:
        while not over.wait(_SECONDS_BETWEEN_LOOKS):
            update()

    update()
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        over.set()
        watcher.join()
        update()
