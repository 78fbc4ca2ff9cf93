"""CONTEXT.md and the decision records. Each appears with its first real content."""

import re
import time
import unicodedata
from collections import defaultdict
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
    """A project's folder of decision records."""

    folder: str
    records: tuple[str, ...]  # file names, the latest first

    @classmethod
    def among(cls, paths: Iterable[str]) -> "Decisions":
        """Return the records in the first of the usual folders that holds any file."""
        names_in = defaultdict(list)
        for path in paths:
            folder, _, name = path.rpartition("/")
            if name:
                names_in[folder].append(name)
        usual = knowledge().decisions
        folder = next((candidate for candidate in usual if names_in[candidate]), usual[0])
        matches = filter(None, map(_RECORD.fullmatch, names_in[folder]))
        numbered = sorted(((int(match[2]), match[0]) for match in matches), reverse=True)
        return cls(folder, tuple(name for _, name in numbered))

    @classmethod
    def at(cls, root: Path) -> "Decisions":
        folders = [f"{folder}/" for folder in knowledge().decisions]
        return cls.among(Folder(root).names(folders))

    def next_path(self, title: str) -> str:
        """Return the path for a new record, dated or numbered in the manner of the latest."""
        plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
        slug = "-".join(re.findall(r"[a-z0-9]+", plain)[:10])[:80] or "decision"
        latest = next(iter(self.records), "0000-.md")
        dated = _DATED.match(latest)
        if dated:
            layout = "%Y-%m-%d" if "-" in dated[0] else "%Y%m%d"
            return f"{self.folder}/{time.strftime(layout)}-{slug}.md"
        match = _RECORD.fullmatch(latest)
        assert match
        prefix, number, separator = match.groups()
        if separator != "_":
            separator = "-"
        following = str(int(number) + 1).zfill(len(number))
        return f"{self.folder}/{prefix}{following}{separator}{slug}.md"


def record_decision(root: Path, title: str, text: str) -> str:
    """Write a new decision record, and return its path."""
    path = Decisions.at(root).next_path(title)
    file = Editable(root / path, root)
    if file.path.exists():
        raise GatepostError("exists", f"{path} is already there.", edit_command(file.path))
    file.save(f"# {title}\n\nDate: {time.strftime('%Y-%m-%d')}\n\nStatus: accepted\n\n{text}\n")
    return path


def define_term(root: Path, term: str, meaning: str) -> str:
    """Add a term to the glossary of CONTEXT.md, and return that file's path."""
    file = Editable(root / DOMAIN_FILE, root)
    if f"**{term}**".casefold() in file.text.casefold():
        message = f"{DOMAIN_FILE} already has `{term}`."
        raise GatepostError("duplicate", message, edit_command(file.path))
    text = (file.text.rstrip() or "# Context") + "\n"
    line = f"- **{term}**: {meaning}\n"
    glossary = _TERMS.search(text)
    if glossary is None:
        file.save(f"{text}\n## Glossary\n\n{line}")
        return DOMAIN_FILE
    before = text[: glossary.end()].rstrip()
    after = text[glossary.end() :]
    if not before.rpartition("\n")[2].startswith("- "):
        before += "\n"
    if after:
        after = f"\n{after}"
    file.save(f"{before}\n{line}{after}")
    return DOMAIN_FILE
