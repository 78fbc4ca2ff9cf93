"""One of a host's settings files, JSON or TOML, edited so that all else in it stays as the user wrote it."""

import json
import shlex
import tomllib
from contextlib import suppress
from pathlib import Path

from gatepost.core.error import Exit, GatepostError
from gatepost.hosts import jsontext
from gatepost.hosts.parts import Document
from gatepost.hosts.payload import Json

_BOM = "\ufeff"


def read(path: Path) -> str | None:
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except UnicodeError:
        raise unusable(path, "it is not UTF-8") from None


def unusable(path: Path, cause: str) -> GatepostError:
    message = f"{path} cannot be used, because {cause}. Nothing was changed."
    return GatepostError("host-settings", message, f"${{EDITOR:-vi}} {shlex.quote(str(path))}", Exit.USAGE)


class SettingsFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.before = read(path)
        self._bom = _BOM if (self.before or "").startswith(_BOM) else ""
        self._text = (self.before or "").removeprefix(_BOM)
        self._toml = path.suffix == ".toml"
        try:
            self.document = self._parse()
        except (ValueError, RecursionError) as error:
            raise unusable(path, f"it is not valid {'TOML' if self._toml else 'JSON'} ({error})") from None
        if not isinstance(self.document, dict):
            raise unusable(path, "it does not hold an object")

    def _parse(self) -> Document:
        if self._toml:
            import tomlkit

            return tomlkit.parse(self._text)
        document: Document = jsontext.loads(self._text if self._text.strip() else "{}")
        return document

    def fingerprint(self) -> str:
        return json.dumps(self.document, sort_keys=True, default=str)

    def render(self) -> str:
        if self._toml:
            return self._bom + self._render_toml()
        return self._bom + jsontext.changed(self._text if self._text.strip() else "{}\n", self.document)

    def _render_toml(self) -> str:
        """Inside a file tomlkit may move what is not ours, so the end is tried first, and either is read back."""
        import tomlkit

        assert isinstance(self.document, tomlkit.TOMLDocument)
        wanted, body = self.document.unwrap(), self._text.rstrip("\r\n")
        added = ("\n\n" if body else "") + tomlkit.dumps(_added(tomllib.loads(self._text), wanted))
        appended = body + (added.replace("\n", "\r\n") if "\r\n" in self._text else added)
        for draft in (appended, tomlkit.dumps(self.document)):
            text = draft.rstrip("\r\n") + (self._text[len(body) :] if body else "\n")
            with suppress(tomllib.TOMLDecodeError):
                if _pruned(tomllib.loads(text)) == _pruned(wanted):
                    return text
        raise unusable(self.path, "its layout cannot be edited safely")


def _added(old: Json, new: Json) -> Json:
    inner = {key: _added(it, new[key]) for key, it in old.items() if isinstance(it, dict) and key in new}
    return {key: it for key, it in new.items() if key not in old} | {key: it for key, it in inner.items() if it}


def _pruned(table: Json) -> Json:
    """A table with nothing in it may have no header."""
    inner = {key: _pruned(it) if isinstance(it, dict) else it for key, it in table.items()}
    return {key: it for key, it in inner.items() if it != {}}
