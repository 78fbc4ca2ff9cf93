"""CONTEXT.md and the decision records. Each appears with its first real content."""

import re
import time
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from gatepost.context.files import Editable, Folder
from gatepost.context.knowledge import knowledge
from gatepost.context.project import DOMAIN_FILE
from gatepost.core.error import GatepostError
from gatepost.core.text import edit_command

_RECORD = re.compile(r"((?:adr[-_]?)?)(\d{1,20})([-_. ])(?:.*\.)?(?:md|adoc|rst)", re.IGNORECASE)
_DATED = re.compile(r"\d{4}-\d\d-\d\d|20\d{6}")
_TERMS = re.compile(
    r"^#+ +(?:Glossary|Terms|Language|Vocabulary)\b.*\n(?:(?!#).*\n)*", re.MULTILINE | re.IGNORECASE
)


class Decisions(Struct, frozen=True):
    folder: str
    records: tuple[str, ...]  # file names, the latest first

    @classmethod
    def among(cls, names: Iterable[str]) -> "Decisions":
        split = [path.rpartition("/") for path in names]
        inside = {
            candidate: [name for folder, _, name in split if folder == candidate and name]
            for candidate in knowledge().decisions
        }
        folder = next(
            (candidate for candidate, files in inside.items() if files), knowledge().decisions[0]
        )
        numbered = (
            (int(match[2]), name) for name in inside[folder] if (match := _RECORD.fullmatch(name))
        )
        return cls(folder, tuple(name for _, name in sorted(numbered, reverse=True)))

    @classmethod
    def at(cls, root: Path) -> "Decisions":
        return cls.among(
            Folder(root).names([f"{candidate}/" for candidate in knowledge().decisions])
        )

    def next_path(self, title: str) -> str:
        """In the manner of the latest record: its prefix, its width and its separator, or its date."""
        plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
        slug = "-".join(re.findall(r"[a-z0-9]+", plain)[:10])[:80] or "decision"
        latest = self.records[0] if self.records else "0000-.md"
        if dated := _DATED.match(latest):
            return f"{self.folder}/{time.strftime('%Y-%m-%d' if '-' in dated[0] else '%Y%m%d')}-{slug}.md"
        match = _RECORD.fullmatch(latest)
        assert match
        prefix, number, separator = match.groups()
        return f"{self.folder}/{prefix}{int(number) + 1:0{len(number)}}{'_' if separator == '_' else '-'}{slug}.md"


def record_decision(root: Path, title: str, text: str) -> str:
    path = Decisions.at(root).next_path(title)
    file = Editable(root / path, root)
    if file.path.exists():
        raise GatepostError("exists", f"{path} is already there.", edit_command(file.path))
    file.save(f"# {title}\n\nDate: {time.strftime('%Y-%m-%d')}\n\nStatus: accepted\n\n{text}\n")
    return path


def define_term(root: Path, term: str, meaning: str) -> str:
    file = Editable(root / DOMAIN_FILE, root)
    if f"**{term}**".casefold() in file.text.casefold():
        raise GatepostError(
            "duplicate", f"{DOMAIN_FILE} already has `{term}`.", edit_command(file.path)
        )
    text, line = (file.text.rstrip() or "# Context") + "\n", f"- **{term}**: {meaning}\n"
    if terms := _TERMS.search(text):
        before = text[: terms.end()].rstrip()
        after = text[terms.end() :]
        gap = "\n" if before.rpartition("\n")[2].startswith("- ") else "\n\n"
        file.save(before + gap + line + (after and f"\n{after}"))
    else:
        file.save(f"{text}\n## Glossary\n\n{line}")
    return DOMAIN_FILE
