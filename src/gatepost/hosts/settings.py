"""One of a host's settings files, JSON or TOML, edited so that all else in it stays as the user wrote it."""

import json
import shlex
from pathlib import Path

from gatepost.core.error import Exit, GatepostError
from gatepost.hosts import jsontext
from gatepost.hosts.parts import Document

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
        if not self._toml:
            return self._bom + jsontext.changed(self._text if self._text.strip() else "{}\n", self.document)
        import tomlkit

        text = tomlkit.dumps(self.document)
        if "\r\n" in self._text:
            text = text.replace("\r\n", "\n").replace("\n", "\r\n")
        # tomlkit puts a blank line before a new table, and leaves it when the table goes.
        ending = self._text[len(self._text.rstrip("\r\n")) :] if self._text else "\n"
        return self._bom + text.rstrip("\r\n") + ending
