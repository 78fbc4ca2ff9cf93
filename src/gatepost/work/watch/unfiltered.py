"""The files whose edits can be stored without asking git, because no filter or the like applies to them."""

from collections.abc import Iterable

from gatepost.git.move.disk import parents
from gatepost.work.snapshot import Snapshots
from gatepost.work.snapshot.index import Index

_FILTERED = ":(exclude,attr:!filter !ident !working-tree-encoding)"


class Unfiltered:
    """The tracked files to which no filter applies. Git is asked once, when this is made."""

    def __init__(self, snapshots: Snapshots, index: Index) -> None:
        self._trees = snapshots.trees
        self._tracked = index.tracked
        self._excepted = set(snapshots.git.fields("ls-files", "-z", "--", _FILTERED))

    def __contains__(self, path: object) -> bool:
        assert isinstance(path, str)
        return (
            self._excepted.isdisjoint((path, *parents(path)))
            and self._trees.find(self._tracked, path) is not None
        )

    def forget(self, directories: Iterable[str]) -> None:
        """Stop treating the files under these directories as unfiltered, because their git
        attributes may have changed.
        """
        self._excepted.update(directories)
