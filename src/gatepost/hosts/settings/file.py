"""One of a host's settings files, JSON or TOML, edited so that all else in it stays as the user wrote it."""

import json
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gatepost.core.error import Exit, GatepostError
from gatepost.core.text import edit_command
from gatepost.hosts.settings import jsontext
from gatepost.hosts.settings.parts import Document, Keys, Misshapen, Setting
from gatepost.hosts.values import Json, find

_BOM = "\ufeff"
# How each empty value was written, such as `null` or `{ }`. No keys stand for the whole file.
Spellings = dict[Keys, str]


def read(path: Path) -> str | None:
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except UnicodeError:
        raise unusable(path, "it is not UTF-8") from None


def unusable(path: Path, cause: str) -> GatepostError:
    message = f"{path} cannot be used, because {cause}. Nothing was changed."
    return GatepostError("host-settings", message, edit_command(path), Exit.USAGE)


class SettingsFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        text = read(path)
        self._exists = text is not None
        self._text = (text or "").removeprefix(_BOM)
        self._bom = _BOM if text and text.startswith(_BOM) else ""
        self._toml = path.suffix == ".toml"
        try:
            self.document = self._parse()
        except (ValueError, RecursionError) as error:
            raise unusable(
                path, f"it is not valid {'TOML' if self._toml else 'JSON'} ({error})"
            ) from None
        if not isinstance(self.document, dict):
            raise unusable(path, "it does not hold an object")

    def fingerprint(self) -> str:
        return json.dumps(self.document, sort_keys=True, default=str)

    def put(self, setting: Setting) -> None:
        try:
            setting.put(self.document)
        except Misshapen as error:
            raise unusable(self.path, str(error)) from None

    def empty_among(self, places: Iterable[Keys]) -> Spellings:
        found = {
            keys: self._spelling(keys)
            for keys in places
            if self._exists and _is_empty(self.document, keys)
        }
        return {keys: spelling for keys, spelling in found.items() if spelling is not None}

    def tidy(self, keys: Keys, *, keep: bool) -> None:
        """If nothing is left under these keys, remove the last of them, or else keep it with an empty value."""
        if _is_empty(self.document, keys):
            parent = find(self.document, *keys[:-1])
            if keep:
                parent.setdefault(keys[-1], {})
            elif keys[-1] in parent:
                del parent[keys[-1]]

    def holds_nothing(self) -> bool:
        """Not even a comment."""
        return _is_blank(self.render().removeprefix(_BOM))

    def render(self, spellings: Spellings | None = None) -> str:
        """Values that are empty again are written as in `spellings`."""
        text = self._render_toml() if self._toml else jsontext.changed(self._json, self.document)
        for keys, spelling in sorted((spellings or {}).items(), reverse=True):
            was_blank_file = not keys and not spelling.strip()
            where = (
                slice(0, len(text)) if was_blank_file else spelling and jsontext.span(text, keys)
            )
            if where and _is_blank(text[where]):
                text = text[: where.start] + spelling + text[where.stop :]
        return self._bom + text

    @property
    def _json(self) -> str:
        return self._text if self._text.strip() else "{}\n"

    def _parse(self) -> Document:
        if self._toml:
            import tomlkit

            tomllib.loads(self._text)  # it is the stricter, and reads back every edit
            return tomlkit.parse(self._text)
        document: Document = jsontext.loads(self._json)
        return document

    def _spelling(self, keys: Keys) -> str | None:
        """Of an empty value: None if it is not there, and "" if an edit keeps its spelling anyway."""
        if not self._text.strip():
            return None if keys else self._text
        if self._toml:
            return "" if keys and find(self.document, *keys) is not None else None
        if not (where := jsontext.span(self._json, keys)):
            return None
        return self._json[where] if _is_blank(self._json[where]) else ""

    def _render_toml(self) -> str:
        """Inside a file tomlkit may move what is not ours, so the end is tried first, and either is read back."""
        import tomlkit

        assert isinstance(self.document, tomlkit.TOMLDocument)
        wanted = self.document.unwrap()
        body = self._text.rstrip("\r\n")
        added = ("\n\n" if body else "") + tomlkit.dumps(_added(tomllib.loads(self._text), wanted))
        appended = body + (added.replace("\n", "\r\n") if "\r\n" in self._text else added)
        for draft in (appended, tomlkit.dumps(self.document)):
            text = draft.rstrip("\r\n") + (self._text[len(body) :] if body else "\n")
            with suppress(tomllib.TOMLDecodeError):
                if _pruned(tomllib.loads(text)) == _pruned(wanted):
                    return text
        raise unusable(self.path, "its layout cannot be edited safely")


def _is_empty(document: Document, keys: Keys) -> bool:
    return find(document, *keys) in (None, {}, [])


def _is_blank(text: str) -> bool:
    return "".join(text.split()) in ("", "null", "{}", "[]")


def _added(old: Json, new: Json) -> Json:
    inner = {
        key: _added(value, new[key])
        for key, value in old.items()
        if isinstance(value, dict) and key in new
    }
    return {key: value for key, value in new.items() if key not in old} | {
        key: value for key, value in inner.items() if value
    }


def _pruned(table: Json) -> Json:
    """A table with nothing in it may have no header."""
    inner = {
        key: _pruned(value) if isinstance(value, dict) else value for key, value in table.items()
    }
    return {key: value for key, value in inner.items() if value != {}}
