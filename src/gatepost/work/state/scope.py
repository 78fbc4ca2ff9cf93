"""Which of a checkout's uncommitted changes are a work's own. These functions are pure."""

from collections.abc import Iterable, Set

from msgspec import Struct
from msgspec.structs import replace

from gatepost.git.move.disk import parents

Paths = frozenset[str]


class WorkScope(Struct, frozen=True, kw_only=True):
    paths: Paths = frozenset()
    mixed: Paths = frozenset()  # those of `paths` that already held someone else's changes
    aside: Paths = frozenset()  # someone else's changes that a call stashed
    # While a merge, a rebase or the like is under way:
    resolved: Paths = frozenset()  # what the work has changed since it began
    beside: Paths = frozenset()  # other changes, which it did not bring in


class CallExtent(Struct, frozen=True, kw_only=True):
    """How a call may change one checkout."""

    named: tuple[str, ...] = ()  # files and directories, from the root
    anywhere: bool = False
    integrates: bool = (
        False  # it brings in what other commits hold: a pull, a merge, a rebase, a switch
    )
    stashes: bool = False

    @property
    def is_exact(self) -> bool:
        return not (self.anywhere or self.integrates or self.stashes)

    def names(self, paths: Iterable[str]) -> Paths:
        # On macOS a call can spell a path in another case than git does.
        named = {name.casefold() for name in self.named}
        return frozenset(
            path
            for path in paths
            if not named.isdisjoint(("", path.casefold(), *parents(path.casefold())))
        )


class Difference(Struct, frozen=True, kw_only=True):
    """Between the snapshots around a call."""

    changed: Paths
    dirty_before: Paths  # what differed from HEAD
    dirty_after: Paths
    integrating: bool  # a merge or a rebase was under way at either end


def after_call(scope: WorkScope, reach: CallExtent, difference: Difference) -> WorkScope:
    gained = reach.names(difference.changed)
    newly_dirty = difference.dirty_after - difference.dirty_before
    if reach.integrates:
        gained |= frozenset() if difference.integrating else newly_dirty
    elif not reach.is_exact:
        gained |= difference.changed | newly_dirty
    theirs = difference.dirty_before - scope.paths
    if reach.stashes:
        gained -= (scope.aside | theirs) - reach.names(gained)
        scope = replace(scope, aside=(scope.aside | theirs) - difference.dirty_after)
    if difference.integrating:
        return replace(
            scope,
            paths=scope.paths | gained,
            resolved=scope.resolved | gained,
            beside=scope.beside - gained,
        )
    return replace(scope, paths=scope.paths | gained, mixed=scope.mixed | gained & theirs)


def between_calls(scope: WorkScope, edited: Paths, committed: Paths) -> WorkScope:
    """What someone has committed and then changed again is their change."""
    return within(replace(scope, mixed=scope.mixed | edited), scope.paths - (committed & edited))


def within(scope: WorkScope, paths: Set[str]) -> WorkScope:
    return replace(scope, paths=scope.paths & paths, mixed=scope.mixed & paths)
