"""All that a migration will do, decided once."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from gatepost import secrets
from gatepost.context import facts
from gatepost.context.files import decoded
from gatepost.context.migration import checkpoints
from gatepost.context.migration.checkpoints import Record, Standing
from gatepost.context.migration.homes import Fate, Homes, Item, Write
from gatepost.context.migration.legacy import Legacy, Manifest
from gatepost.context.migration.starters import substance
from gatepost.core.digest import digest
from gatepost.core.text import headline, printable

_PAPERS = ("SPEC.md", "TASKS.md", "TESTS.md", "NOTES.md")


class Candidate(Struct, frozen=True):
    """The one piece of unfinished work that is imported."""

    id: str
    title: str
    planned: bool
    checkpoint: str
    papers: tuple[str, ...]  # those of its documents that somebody wrote in
    state: str = "paused"
    failed_evidence: str = "migration-required"


class Plan(Struct, frozen=True):
    items: tuple[Item, ...]
    writes: tuple[Write, ...]
    checkpoints: tuple[Record, ...]
    candidate: Candidate | None


def make_plan(root: Path, legacy: Legacy, earlier: Sequence[tuple[Manifest, Plan]]) -> Plan:
    """`earlier` are the migrations of this checkout from before the sources last changed."""
    sums = Manifest.of(legacy).sums
    moved = {
        it.source
        for manifest, plan in earlier
        for it in plan.items
        if it.fate is Fate.MOVED and manifest.sums[it.source] == sums.get(it.source)
    }
    homes, records = Homes(root, legacy, moved), checkpoints.examine(legacy)
    active = next((it for it in records if it.standing is Standing.ACTIVE), None)
    candidate = _candidate(active, legacy) if active else None
    if before := next((plan.candidate for _, plan in earlier if plan.candidate), None):
        why = f"an earlier migration imported {before.id}, and there is only ever one"
        records, candidate = [replace(it, why=why) if it is active else it for it in records], None
    return Plan(tuple(homes.items), tuple(homes.writes), tuple(replace(it, goal="") for it in records), candidate)


def _candidate(record: Record, legacy: Legacy) -> Candidate:
    match = checkpoints.PATH.fullmatch(record.path)
    assert match
    base, name = match.groups()
    folder = f"{base}/work/{name}/" if name else f"{base}/"
    files = {it: file for it in _PAPERS if (file := legacy.get(folder + it)) and not file.link}
    papers = tuple(printable(folder + it) for it, file in files.items() if substance(it, decoded(file.content)))
    title = headline(facts.tidy(secrets.redact(record.goal)), 100).lstrip("- ") or f"Carry on {name or 'root'}"
    return Candidate(f"w-{digest([record.path, title])[:6]}", title, not record.trivial, record.path, papers)
