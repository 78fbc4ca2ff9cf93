"""Puts parts into the user's files and takes them out. Every change is worked out before any is written."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from gatepost.core.files import replace_file
from gatepost.hosts.definitions import is_unedited
from gatepost.hosts.host import Env, Host
from gatepost.hosts.parts import MARK, File, Misshapen, Part, Setting, find
from gatepost.hosts.settings import SettingsFile, read, unusable
from gatepost.locks import locked
from gatepost.places import Places


class Receipt(msgspec.Struct):
    """What only the moment of installing can tell, and `uninstall` needs to put things back."""

    hosts: set[str] = set()
    created: set[str] = set()  # files and folders
    empty: set[tuple[str, ...]] = set()  # a file and the keys of a list or an object that the user had left empty


class Change(msgspec.Struct, frozen=True):
    what: str
    path: str

    @classmethod
    def of(cls, part: Part) -> "Change":
        return cls(part.what, str(part.path))


class Edit:
    def __init__(self, receipt: Receipt) -> None:
        self.receipt = receipt
        self._settings: dict[Path, SettingsFile] = {}
        self._texts: dict[Path, str | None] = {}

    def install(self, host: Host, env: Env) -> tuple[Change, ...]:
        self.receipt.hosts.add(host.name)
        return tuple(Change.of(part) for part in host.parts(env) if self.put(part))

    def uninstall(self, host: Host, env: Env) -> tuple[Change, ...]:
        self.receipt.hosts.discard(host.name)
        changes = tuple(Change.of(part) for part in host.parts(env) if self.take(part))
        # The files are the user's again, so a later `install` must find out afresh how they stand.
        paths = {str(part.path) for part in host.parts(env)}
        self.receipt.created -= paths
        self.receipt.empty = {it for it in self.receipt.empty if it[0] not in paths}
        return changes

    def put(self, part: Part) -> bool:
        """Whether that changes anything."""
        if isinstance(part, File):
            return self._set_file(part, part.text)
        file = self._open(part.path)
        before = file.fingerprint()
        empty = (keys for keys in part.containers() if find(file.document, keys) in ({}, []))
        self.receipt.empty |= {(str(part.path), *keys) for keys in empty}
        try:
            part.put(file.document)
        except Misshapen as error:
            raise unusable(part.path, str(error)) from None
        return self._note(file, before)

    def take(self, part: Part) -> bool:
        if isinstance(part, File):
            return self._set_file(part, None)
        file = self._open(part.path)
        before = file.fingerprint()
        part.take(file.document)
        if file.fingerprint() != before:
            self._prune(part, file)
        return self._note(file, before)

    def write(self) -> None:
        for path, text in self._texts.items():
            if text is None:
                path.unlink()
            else:
                self.receipt.created |= {str(it) for it in (path, *path.parents) if not os.path.lexists(it)}
                replace_file(path, text.encode(), 0o600)
        for path in (path for path, text in self._texts.items() if text is None):
            self._remove_folders(path)

    def _open(self, path: Path) -> SettingsFile:
        if path not in self._settings:
            self._settings[path] = SettingsFile(path)
        return self._settings[path]

    def _note(self, file: SettingsFile, before: str) -> bool:
        if file.fingerprint() == before:
            return False
        path = str(file.path)
        if file.before == "":
            self.receipt.empty.add((path,))
        if not file.document and path in self.receipt.created:
            self._texts[file.path] = None
        else:
            self._texts[file.path] = "" if not file.document and (path,) in self.receipt.empty else file.render()
        return True

    def _set_file(self, part: File, text: str | None) -> bool:
        present = read(part.path)
        if present is not None and not (is_unedited(present) if part.seeded else MARK in present):
            if part.needed and text is not None:
                raise unusable(part.path, "it is not Gatepost's and stands where Gatepost's has to go")
            return False
        if present != text:
            self._texts[part.path] = text
        return present != text

    def _prune(self, part: Setting, file: SettingsFile) -> None:
        for keys in part.containers():
            if (str(part.path), *keys) in self.receipt.empty:
                self.receipt.empty.remove((str(part.path), *keys))
            elif find(file.document, keys) in ({}, []):
                del find(file.document, keys[:-1])[keys[-1]]

    def _remove_folders(self, path: Path) -> None:
        self.receipt.created.discard(str(path))
        with suppress(OSError):
            for folder in (it for it in path.parents if str(it) in self.receipt.created):
                folder.rmdir()
                self.receipt.created.remove(str(folder))


def _receipt_file(places: Places) -> Path:
    return places.state / "installed.json"


def receipt(places: Places) -> Receipt:
    try:
        return msgspec.json.decode(_receipt_file(places).read_bytes(), type=Receipt)
    except (FileNotFoundError, msgspec.DecodeError):
        return Receipt()  # without it, `uninstall` at worst leaves an empty file behind


@contextmanager
def editing(places: Places) -> Iterator[Edit]:
    places.state.mkdir(0o700, parents=True, exist_ok=True)
    with locked(places.state / "installed.lock"):
        edit = Edit(receipt(places))
        yield edit
        try:
            edit.write()
        finally:
            replace_file(_receipt_file(places), msgspec.json.encode(edit.receipt, order="sorted"), 0o600)


def present(host: Host, env: Env) -> bool:
    return program(host, env) is not None or host.folder(env).is_dir()


def program(host: Host, env: Env) -> str | None:
    return shutil.which(host.name, path=env.get("PATH", ""))


def installed(host: Host, env: Env) -> bool:
    return host.name in receipt(Places.of(env)).hosts or any(map(_is_there, host.parts(env)))


def _is_there(part: Part) -> bool:
    """By its text alone, so that a broken file of a host that we were never put into stops nothing."""
    try:
        text = part.path.read_text(errors="replace")
    except OSError:
        return False
    return MARK in text or "/gatepost/hook.py" in text


def wanting(parts: Iterable[Part]) -> list[Part]:
    """Those that are missing, or not as this installation would write them. A seeded file may be done without."""
    edit = Edit(Receipt())
    return [part for part in parts if not _is_seeded(part) and edit.put(part)]


def reseed(hosts: Iterable[Host], env: Env) -> None:
    """Bring the seeded files that are there, and unedited, up to this version."""
    places = Places.of(env)
    chosen = [it for it in hosts if it.name in receipt(places).hosts]
    seeded = [part for it in chosen for part in it.parts(env) if _is_seeded(part) and part.path.exists()]
    if stale := [it for it in seeded if Edit(Receipt()).put(it)]:
        with editing(places) as edit:
            for part in stale:
                edit.put(part)


def _is_seeded(part: Part) -> bool:
    return isinstance(part, File) and part.seeded
