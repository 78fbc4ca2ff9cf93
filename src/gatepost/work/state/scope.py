"""Which of a checkout's uncommitted changes are a work's own. These functions are pure."""

from collections.abc import Iterable, Set

from msgspec import Struct
from msgspec.structs import replace

from gatepost.git.move.disk import parents

Paths = frozenset[str]


class WorkScope(Struct, frozen=True, kw_only=True):
    """The uncommitted paths that are a work's own."""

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
    # it brings in what other commits hold: a pull, a merge, a rebase, a switch
    integrates: bool = False
    stashes: bool = False

    @property
    def is_exact(self) -> bool:
        return not (self.anywhere or self.integrates or self.stashes)

    def names(self, paths: Iterable[str]) -> Paths:
        """Return the paths that the call names, or that lie in a directory which it names."""
        # On macOS a call can spell a path in another case than git does.
        named = {name.casefold() for name in self.named}

        def is_named(path: str) -> bool:
            folded = path.casefold()
            return not named.isdisjoint(("", folded, *parents(folded)))

        return frozenset(filter(is_named, paths))


class Difference(Struct, frozen=True, kw_only=True):
    """How the snapshots before and after a call differ."""

    changed: Paths
    dirty_before: Paths  # what differed from HEAD
    dirty_after: Paths
    integrating: bool  # a merge or a rebase was under way at either end


def after_call(scope: WorkScope, reach: CallExtent, difference: Difference) -> WorkScope:
    """Return a scope with the paths that a call of the work has changed."""
    gained = reach.names(difference.changed)
    newly_dirty = difference.dirty_after - difference.dirty_before
    if reach.integrates:
        # What other commits brought in is not the work's.
        if not difference.integrating:
            gained |= newly_dirty
    elif not reach.is_exact:
        gained |= difference.changed | newly_dirty

    theirs = difference.dirty_before - scope.paths
    if reach.stashes:
        # Stashing someone else's changes, or bringing them back, does not make them the work's.
        stashed = scope.aside | theirs
        gained -= stashed - reach.names(gained)
        scope = replace(scope, aside=stashed - difference.dirty_after)

    scope = replace(scope, paths=scope.paths | gained)
    if difference.integrating:
        return replace(scope, resolved=scope.resolved | gained, beside=scope.beside - gained)
    return replace(scope, mixed=scope.mixed | (gained & theirs))


def between_calls(scope: WorkScope, edited: Paths, committed: Paths) -> WorkScope:
    """Return a scope after someone else has edited and committed some paths.

    A path that they committed and then changed again is theirs.
    """
    return within(replace(scope, mixed=scope.mixed | edited), scope.paths - (committed & edited))


def within(scope: WorkScope, paths: Set[str]) -> WorkScope:
    """Return a scope with only these paths."""
    return replace(scope, paths=scope.paths & paths, mixed=scope.mixed & paths)
