"""All that a migration will do, decided once."""

from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from gatepost.context import facts
from gatepost.context.files import decoded
from gatepost.context.migration import checkpoints
from gatepost.context.migration.checkpoints import CheckpointState, LegacyCheckpoint
from gatepost.context.migration.legacy import Legacy, Manifest
from gatepost.context.migration.placement import Item, Placement, PlannedWrite, place
from gatepost.context.migration.templates import written_part
from gatepost.core.digest import digest
from gatepost.core.text import headline, printable
from gatepost.system import secrets

_PAPERS = ("SPEC.md", "TASKS.md", "TESTS.md", "NOTES.md")


class Unfinished(Struct, frozen=True):
    """The one piece of unfinished work that is imported."""

    id: str
    title: str
    planned: bool
    checkpoint: str
    papers: tuple[str, ...]  # those of its documents that somebody wrote in
    state: str = "paused"
    failed_evidence: str = "migration-required"


class MigrationPlan(Struct, frozen=True):
    """The files to write and the work to import."""

    items: tuple[Item, ...]
    writes: tuple[PlannedWrite, ...]
    checkpoints: tuple[LegacyCheckpoint, ...]
    work: Unfinished | None = field(name="candidate")


# the migrations of this checkout from before the sources last changed
Earlier = list[tuple[Manifest, MigrationPlan]]


def make_plan(root: Path, legacy: Legacy, earlier: Earlier) -> MigrationPlan:
    """Decide what to do with GedPi's files. What an earlier migration moved is not moved again."""
    sums = Manifest.of(legacy).sums
    moved = {
        item.source
        for manifest, plan in earlier
        for item in plan.items
        if item.fate is Placement.MOVED and manifest.sums[item.source] == sums.get(item.source)
    }
    items, writes = place(root, legacy, moved)
    records = checkpoints.examine(legacy)
    active = next((record for record in records if record.standing is CheckpointState.ACTIVE), None)
    work = _unfinished(active, legacy) if active else None
    if before := next((plan.work for _, plan in earlier if plan.work), None):
        why = f"an earlier migration imported {before.id}, and there is only ever one"
        records = [replace(record, why=why) if record is active else record for record in records]
        work = None
    return MigrationPlan(items, writes, tuple(replace(record, goal="") for record in records), work)


def _unfinished(record: LegacyCheckpoint, legacy: Legacy) -> Unfinished:
    match = checkpoints.PATH.fullmatch(record.path)
    assert match
    base, name = match.groups()
    folder = f"{base}/work/{name}/" if name else f"{base}/"
    papers = []
    for paper in _PAPERS:
        file = legacy.get(folder + paper)
        if file and not file.link and written_part(paper, decoded(file.content)):
            papers.append(printable(folder + paper))
    goal = headline(facts.tidy(secrets.redact(record.goal)), 100).lstrip("- ")
    title = goal or f"Carry on {name or 'root'}"
    work_id = f"w-{digest([record.path, title])[:6]}"
    return Unfinished(work_id, title, not record.trivial, record.path, tuple(papers))
