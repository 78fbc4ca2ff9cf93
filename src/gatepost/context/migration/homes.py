"""Where each of GedPi's documents and skills goes. It only reads the repository."""

import itertools
import os
from collections.abc import Collection, Iterator
from enum import StrEnum
from pathlib import Path, PurePosixPath

from msgspec import Struct

from gatepost import secrets
from gatepost.context.documents import DOMAIN_FILE, Decisions
from gatepost.context.files import Folder, decoded
from gatepost.context.migration.legacy import FOLDERS, Legacy
from gatepost.context.migration.starters import demoted, substance
from gatepost.context.shelf import DOMAIN, IMPORTED, PROJECT
from gatepost.context.skills import FILE

_DOMAIN = ("PROJECT.md", "GLOSSARY.md", "ARCHITECTURE.md")
_GUIDANCE = ("PATTERNS.md", "STANDARDS.md")
_NOTES = ("IDEAS.md", "research/", "specs/")
_SKILLS = "project-skills/"
_LEFT = {
    "created": "GedPi generated it from a task's wording",
    "bundled": "it is a copy of one of GedPi's own skills",
}


class Fate(StrEnum):
    MOVED = "moved"
    PRESENT = "already-there"
    TEMPLATE = "template"
    LEFT = "left"


class Item(Struct, frozen=True, omit_defaults=True):
    source: str
    fate: Fate
    to: str = ""
    why: str = ""


class Write(Struct, frozen=True, omit_defaults=True):
    path: str
    text: str = ""
    copy_of: str = ""  # instead of the text


class Homes:
    def __init__(self, root: Path, legacy: Legacy, moved_before: Collection[str]) -> None:
        self.items: list[Item] = []
        self.writes: list[Write] = []
        self._root = root
        self._folder = Folder(root)
        self._legacy = legacy
        self._moved_before = moved_before
        for name in FOLDERS:
            self._place(f"{name}/")

    def _place(self, base: str) -> None:
        self._base = base
        self._planned = {it.path: it for it in self.writes}  # from the later folder
        self._files = {it.removeprefix(base): file for it, file in self._legacy.items() if it.startswith(base)}
        self._domain()
        self._decisions()
        for name in _GUIDANCE:
            self._document(name, f"{PROJECT}guidance/{name.lower()}")
        for name in (it for it in self._files if it.startswith(_NOTES) and it.isprintable()):
            self._document(name, f"docs/notes/{name.lower() if name in _NOTES else name}")
        self._skills()

    def _domain(self) -> None:
        present = list(filter(DOMAIN.fullmatch, [*self._folder.names([""]), *self._planned]))
        sections = {name: text for name in _DOMAIN if (text := self._new(name, present, demote=True))}
        if sections:
            path = self._free(DOMAIN_FILE)
            self.writes.append(Write(path, "\n\n".join(["# Context", *sections.values()]) + "\n"))
            self.items += (Item(self._base + it, Fate.MOVED, path) for it in sections)

    def _decisions(self) -> None:
        decisions = Decisions.at(self._root)
        planned = [it for it in self._planned if it.startswith(f"{decisions.folder}/")]
        present = [*(f"{decisions.folder}/{it}" for it in decisions.records), *planned]
        if text := self._new("DECISIONS.md", present, demote=True):
            head = "# Decisions made with GedPi\n\nStatus: migrated. This is a record, and approves nothing."
            self._move("DECISIONS.md", Write(self._free(decisions.next_path("GedPi decisions")), f"{head}\n\n{text}\n"))

    def _document(self, name: str, path: str) -> None:
        if name.endswith(".md"):
            if text := self._new(name, [path]):
                self._move(name, Write(self._free(path), f"{text}\n"))
        elif self._is_movable(name) and not self._is_there(name, path):
            self._move(name, Write(self._free(path), copy_of=self._base + name))

    def _skills(self) -> None:
        sources = self._skill_sources()
        names = (it.split("/")[1] for it in self._files if it.count("/") == 2 and PurePosixPath(it).name == FILE)
        for name in (it for it in names if f"{_SKILLS}{it}/{FILE}" in self._files and it.isprintable()):
            folder, home = f"{_SKILLS}{name}/", f"{PROJECT}skills/{name}/"
            if self._is_there(folder + FILE, home + FILE):
                continue
            if why := self._objection(name, home, sources):
                self.items.append(Item(self._base + folder, Fate.LEFT, why=why))
            elif self._is_movable(folder + FILE):
                inside = [it for it in self._files if it.startswith(folder) and it.isprintable()]
                if sources and name in sources:
                    self.writes.append(Write(home + IMPORTED, f"GedPi, {self._base}{folder}\n"))
                for it in filter(self._is_movable, inside):
                    self.writes.append(Write(home + it.removeprefix(folder), copy_of=self._base + it))
                self.items.append(Item(self._base + folder + FILE, Fate.MOVED, home + FILE))

    def _objection(self, name: str, home: str, sources: dict[str, str] | None) -> str:
        if sources is None:
            return "SKILLS-STATE.json is corrupt, so it cannot be told from a generated one"
        if self._is_taken(home + FILE) or os.path.lexists(self._root / home):
            return f"{home} is another skill"
        if name == "governance":
            return "under that name it would instruct the reviewer"
        return _LEFT.get(sources.get(name, ""), "")

    def _skill_sources(self) -> dict[str, str] | None:
        if not (file := self._files.get("SKILLS-STATE.json")):
            return {}
        try:
            return {it["name"]: str(it.get("source")) for it in file.as_json().get("managed") or ()}
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            return None

    def _new(self, name: str, present: list[str], *, demote: bool = False) -> str:
        """What a document has to say that is not in one of those files. Where that is nothing, the report says why."""
        if name not in self._files or not self._is_movable(name):
            return ""
        source = self._base + name
        try:
            text = substance(name, decoded(self._files[name].content, "strict"))
        except UnicodeDecodeError:
            self.items.append(Item(source, Fate.LEFT, why="it is not saved as UTF-8"))
            return ""
        text = demoted(text) if demote else text
        holder = next((path for path, it in self._texts(present).items() if text in it), "")
        if not text or holder or source in self._moved_before:
            self.items.append(Item(source, Fate.PRESENT, holder) if text else Item(source, Fate.TEMPLATE))
            return ""
        return text

    def _is_movable(self, name: str) -> bool:
        file = self._files[name]
        secret = next((kind for kind, _ in secrets.find(decoded(file.content))), "")
        if why := "it is a symlink" if file.link else secret and f"it holds a credential ({secret})":
            self.items.append(Item(self._base + name, Fate.LEFT, why=why))
        return not why

    def _is_there(self, name: str, path: str) -> bool:
        same = self._texts([path]).get(path) == decoded(self._files[name].content)
        if there := same or self._base + name in self._moved_before:
            self.items.append(Item(self._base + name, Fate.PRESENT, path if same else ""))
        return there

    def _move(self, name: str, write: Write) -> None:
        self.writes.append(write)
        self.items.append(Item(self._base + name, Fate.MOVED, write.path))

    def _free(self, path: str) -> str:
        return next(it for it in _variants(path) if not self._is_taken(it))

    def _is_taken(self, path: str) -> bool:
        return path in self._planned or os.path.lexists(self._root / path)

    def _texts(self, paths: list[str]) -> dict[str, str]:
        """Of the files that are there, or will be."""
        writes = filter(None, map(self._planned.get, paths))
        planned = {it.path: decoded(self._legacy[it.copy_of].content) if it.copy_of else it.text for it in writes}
        return self._folder.read(paths) | planned


def _variants(path: str) -> Iterator[str]:
    stem, suffix = os.path.splitext(path)
    yield from (path, f"{stem}.gedpi{suffix}")
    yield from (f"{stem}.gedpi-{number}{suffix}" for number in itertools.count(2))
