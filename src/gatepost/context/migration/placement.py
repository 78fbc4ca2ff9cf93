"""Where each of GedPi's documents and skills goes. It only reads the repository."""

import itertools
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from enum import StrEnum
from pathlib import Path

import msgspec
from msgspec import Struct

from gatepost.context.documents import Decisions
from gatepost.context.files import Folder, decoded
from gatepost.context.layers import IMPORTED, PROJECT, SKILL
from gatepost.context.migration.legacy import FOLDERS, Legacy
from gatepost.context.migration.templates import demoted, written_part
from gatepost.context.project import DOMAIN, DOMAIN_FILE
from gatepost.system import secrets

_DOMAIN = ("PROJECT.md", "GLOSSARY.md", "ARCHITECTURE.md")
_GUIDANCE = ("PATTERNS.md", "STANDARDS.md")
_NOTE_FOLDERS = ("research/", "specs/")
_SKILLS = "project-skills/"
_LEFT = {
    "created": "GedPi generated it from a task's wording",
    "bundled": "it is a copy of one of GedPi's own skills",
}


class Placement(StrEnum):
    """What becomes of one of GedPi's files."""

    MOVED = "moved"
    PRESENT = "already-there"
    TEMPLATE = "template"
    LEFT = "left"


class Item(Struct, frozen=True, omit_defaults=True):
    """One line of a migration's report."""

    source: str
    fate: Placement
    to: str = ""
    why: str = ""


class PlannedWrite(Struct, frozen=True, omit_defaults=True):
    """A file that the migration will create."""

    path: str
    text: str = ""
    copy_of: str = ""  # instead of the text


class _ManagedSkill(Struct, frozen=True):
    name: str
    source: object = None


class _SkillsState(Struct, frozen=True):
    managed: tuple[_ManagedSkill, ...] | None = None


def place(
    root: Path, legacy: Legacy, moved_before: Collection[str]
) -> tuple[tuple[Item, ...], tuple[PlannedWrite, ...]]:
    """Return what becomes of each source, and the files to write for that."""
    target = _Target(root, legacy)
    items = [
        item
        for name in FOLDERS
        for item in _Placement(f"{name}/", legacy, target, moved_before).run()
    ]
    return tuple(items), tuple(target.writes.values())


class _Target:
    """The checkout as it will be, with the writes that are planned so far."""

    def __init__(self, root: Path, legacy: Legacy) -> None:
        self.writes: dict[str, PlannedWrite] = {}
        self._root = root
        self._legacy = legacy

    def add(self, write: PlannedWrite) -> None:
        self.writes[write.path] = write

    def names(self, folder: str) -> list[str]:
        return [
            *Folder(self._root).names([folder]),
            *(path for path in self.writes if path.startswith(folder)),
        ]

    def texts(self, paths: list[str]) -> dict[str, str]:
        texts = Folder(self._root).read(paths)
        for write in filter(None, map(self.writes.get, paths)):
            if write.copy_of:
                texts[write.path] = decoded(self._legacy[write.copy_of].content)
            else:
                texts[write.path] = write.text
        return texts

    def decisions(self) -> Decisions:
        return Decisions.at(self._root)

    def is_taken(self, path: str) -> bool:
        return path in self.writes or os.path.lexists(self._root / path)

    def free_name(self, path: str) -> str:
        stem, suffix = os.path.splitext(path)
        numbered = (f".gedpi-{number}" for number in itertools.count(2))
        names = (stem + mark + suffix for mark in itertools.chain(["", ".gedpi"], numbered))
        return next(name for name in names if not self.is_taken(name))


class _Placement:
    """Places the files of one of GedPi's folders, which are named by their paths from there."""

    def __init__(
        self, folder: str, legacy: Legacy, target: _Target, moved_before: Collection[str]
    ) -> None:
        self._folder = folder
        self._files = {
            path.removeprefix(folder): file
            for path, file in legacy.items()
            if path.startswith(folder) and path.isprintable()
        }
        self._target = target
        self._moved_before = moved_before
        self._items: list[Item] = []

    def run(self) -> list[Item]:
        self._domain()
        self._decisions()
        for name in _GUIDANCE:
            self._document(name, f"{PROJECT}guidance/{name.lower()}")
        self._document("IDEAS.md", "docs/notes/ideas.md")
        for name in (name for name in self._files if name.startswith(_NOTE_FOLDERS)):
            self._document(name, f"docs/notes/{name}")
        sources = self._skill_sources()
        for name, files in _skill_folders(self._files).items():
            self._skill(name, files, sources)
        return self._items

    def _domain(self) -> None:
        present = list(filter(DOMAIN.fullmatch, self._target.names("")))
        texts = {name: self._new_text(name, present, demote=True) for name in _DOMAIN}
        sections = {name: text for name, text in texts.items() if text}
        if sections:
            document = "\n\n".join(["# Context", *sections.values()])
            self._move(sections, DOMAIN_FILE, text=f"{document}\n")

    def _decisions(self) -> None:
        decisions = self._target.decisions()
        present = self._target.names(f"{decisions.folder}/")
        text = self._new_text("DECISIONS.md", present, demote=True)
        if text:
            status = "Status: migrated. This is a record, and approves nothing."
            record = f"# Decisions made with GedPi\n\n{status}\n\n{text}\n"
            self._move(["DECISIONS.md"], decisions.next_path("GedPi decisions"), text=record)

    def _document(self, name: str, path: str) -> None:
        if name.endswith(".md"):
            if text := self._new_text(name, [path]):
                self._move([name], path, text=f"{text}\n")
        elif self._is_movable(name) and not self._is_there(name, path):
            self._move([name], path, copy_of=self._folder + name)

    def _skill(self, name: str, files: list[str], sources: Mapping[str, str] | None) -> None:
        folder = f"{_SKILLS}{name}/"
        home = f"{PROJECT}skills/{name}/"
        if self._is_there(folder + SKILL, home + SKILL):
            return
        if why := self._skill_objection(name, home, sources):
            self._report(folder, Placement.LEFT, why=why)
        elif self._is_movable(folder + SKILL):
            if sources and name in sources:
                self._target.add(PlannedWrite(home + IMPORTED, f"GedPi, {self._folder}{folder}\n"))
            for file in filter(self._is_movable, files):
                self._target.add(
                    PlannedWrite(home + file.removeprefix(folder), copy_of=self._folder + file)
                )
            self._report(folder + SKILL, Placement.MOVED, home + SKILL)

    def _skill_objection(self, name: str, home: str, sources: Mapping[str, str] | None) -> str:
        if sources is None:
            return "SKILLS-STATE.json is corrupt, so it cannot be told from a generated one"
        if self._target.is_taken(home + SKILL) or self._target.is_taken(home):
            return f"{home} is another skill"
        if name == "governance":
            return "under that name it would instruct the reviewer"
        return _LEFT.get(sources.get(name, ""), "")

    def _skill_sources(self) -> dict[str, str] | None:
        """Return how GedPi came by each skill that it manages, or None if its list is corrupt."""
        if not (file := self._files.get("SKILLS-STATE.json")):
            return {}
        try:
            return {
                skill.name: str(skill.source)
                for skill in msgspec.convert(file.as_json(), _SkillsState).managed or ()
            }
        except (ValueError, RecursionError):
            return None

    # Each of the next three reports why, where its answer keeps a file from moving.

    def _new_text(self, name: str, present: list[str], *, demote: bool = False) -> str:
        """Return what a document has to say, unless one of the `present` files says it already."""
        if name not in self._files or not self._is_movable(name):
            return ""
        try:
            text = written_part(name, decoded(self._files[name].content, "strict"))
        except UnicodeDecodeError:
            self._report(name, Placement.LEFT, why="it is not saved as UTF-8")
            return ""
        if not text:
            self._report(name, Placement.TEMPLATE)
            return ""
        text = demoted(text) if demote else text
        holder = next(
            (path for path, content in self._target.texts(present).items() if text in content), ""
        )
        if holder or self._folder + name in self._moved_before:
            self._report(name, Placement.PRESENT, holder)
            return ""
        return text

    def _is_movable(self, name: str) -> bool:
        file = self._files[name]
        if file.link:
            self._report(name, Placement.LEFT, why="it is a symlink")
            return False
        for kind, _ in secrets.find(decoded(file.content)):
            self._report(name, Placement.LEFT, why=f"it holds a credential ({kind})")
            return False
        return True

    def _is_there(self, name: str, path: str) -> bool:
        if self._target.texts([path]).get(path) == decoded(self._files[name].content):
            self._report(name, Placement.PRESENT, path)
            return True
        if self._folder + name in self._moved_before:
            self._report(name, Placement.PRESENT)
            return True
        return False

    def _move(self, names: Iterable[str], path: str, *, text: str = "", copy_of: str = "") -> None:
        path = self._target.free_name(path)
        self._target.add(PlannedWrite(path, text, copy_of))
        for name in names:
            self._report(name, Placement.MOVED, path)

    def _report(self, name: str, fate: Placement, to: str = "", why: str = "") -> None:
        self._items.append(Item(self._folder + name, fate, to, why))


def _skill_folders(names: Iterable[str]) -> dict[str, list[str]]:
    """The files of each skill, by its name."""
    folders = defaultdict(list)
    for name in (name for name in names if name.startswith(_SKILLS)):
        folders[name.split("/")[1]].append(name)
    return {name: files for name, files in folders.items() if f"{_SKILLS}{name}/{SKILL}" in files}
