"""The phases of a migration: the backup, the plan, the files and the work.

Each is done, and then published in the journal. All but the first work from the backup, so whoever
comes next can finish them whatever has become of the sources.
"""

import itertools
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from gatepost.context.migration import legacy
from gatepost.context.migration.checkpoints import LegacyCheckpoint
from gatepost.context.migration.journal import Journal, publish, sweep
from gatepost.context.migration.legacy import Legacy, Manifest
from gatepost.context.migration.placement import Item, Placement, PlannedWrite
from gatepost.context.migration.plan import Earlier, MigrationPlan, Unfinished, make_plan

ImportWork = Callable[[Unfinished], None]  # doing it twice is doing it once
_BACKUP = "1-backup"
_PLAN = "2-plan"
_FILES = "3-files"
_WORK = "4-work"


class MigrationOutcome(Struct, frozen=True):
    """What the latest migration did, or would do."""

    fresh: bool  # there was something to do
    backup: Path
    files: int
    items: tuple[Item, ...]
    checkpoints: tuple[LegacyCheckpoint, ...]
    work: Unfinished | None


class _Written(Struct, frozen=True):
    blocked: tuple[str, ...] = ()  # something else came to be there after the plan was made


class _Imported(Struct, frozen=True):
    work: str


class Migration:
    """The migrations of one checkout. There is a new one whenever GedPi's files have changed."""

    def __init__(self, root: Path, state: Path, import_work: ImportWork) -> None:
        self._root = root
        self._state = state
        self._import_work = import_work

    def run(self, *, dry: bool) -> MigrationOutcome | None:
        """Finish every migration, and return the last. Returns None if there was never one."""
        sources = legacy.read(self._root)
        wanted = Manifest.of(sources)
        outcome = None
        earlier: Earlier = []
        for journal in self._journals():
            manifest = journal.read(_BACKUP, Manifest)
            migrated = any(done == wanted for done, _ in earlier)
            if manifest is None and (migrated or not sources):
                break
            fresh = journal.read(_WORK, _Imported) is None
            if dry:
                plan = journal.read(_PLAN, MigrationPlan)
                if plan is None:
                    files = self._saved(manifest) if manifest else sources
                    plan = make_plan(self._root, files, earlier)
                manifest = manifest or wanted
            else:
                manifest = journal.phase(_BACKUP, Manifest, lambda: self._back_up(sources))
                plan = self._finish(journal, manifest, earlier)
            earlier.append((manifest, plan))
            written = journal.read(_FILES, _Written) or _Written()
            outcome = self._outcome(manifest, plan, written, fresh=fresh)
        return outcome

    def _journals(self) -> Iterator[Journal]:
        return (Journal(self._state / "journal" / f"{number:04}") for number in itertools.count(1))

    def _backup(self, manifest: Manifest) -> Path:
        return self._state / "backup" / manifest.name

    def _back_up(self, sources: Legacy) -> Manifest:
        self._state.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._state.mkdir(exist_ok=True, mode=0o700)
        manifest = Manifest.of(sources)
        legacy.back_up(sources, self._backup(manifest))
        self._saved(manifest)  # reading it back proves it
        return manifest

    def _saved(self, manifest: Manifest) -> Legacy:
        return legacy.from_backup(self._backup(manifest), manifest)

    def _finish(self, journal: Journal, manifest: Manifest, earlier: Earlier) -> MigrationPlan:
        plan = journal.phase(
            _PLAN, MigrationPlan, lambda: make_plan(self._root, self._saved(manifest), earlier)
        )
        journal.phase(_FILES, _Written, lambda: self._write(plan, manifest))
        journal.phase(_WORK, _Imported, lambda: self._import(plan))
        for folder in {(self._root / write.path).parent for write in plan.writes}:
            sweep(folder)
        sweep(self._state, deep=True)
        return plan

    def _write(self, plan: MigrationPlan, manifest: Manifest) -> _Written:
        saved = self._saved(manifest)
        return _Written(
            tuple(write.path for write in plan.writes if not self._placed(write, saved))
        )

    def _placed(self, write: PlannedWrite, saved: Legacy) -> bool:
        file = saved[write.copy_of] if write.copy_of else legacy.LegacyFile(write.text.encode())
        path = self._root / write.path
        if not path.resolve().is_relative_to(self._root.resolve()):
            return False
        with suppress(FileExistsError, NotADirectoryError):  # a file stands where a folder should
            publish(path, file.content, file.mode)
        return path.is_file() and path.read_bytes() == file.content

    def _import(self, plan: MigrationPlan) -> _Imported:
        if plan.work is None:
            return _Imported("")
        self._import_work(plan.work)
        return _Imported(plan.work.id)

    def _outcome(
        self, manifest: Manifest, plan: MigrationPlan, written: _Written, *, fresh: bool
    ) -> MigrationOutcome:
        items = []
        for item in plan.items:
            if item.to in written.blocked:
                why = f"something is in the way of {item.to}"
                item = replace(item, fate=Placement.LEFT, to="", why=why)
            items.append(item)
        backup = self._backup(manifest)
        return MigrationOutcome(
            fresh, backup, len(manifest.sums), tuple(items), plan.checkpoints, plan.work
        )
