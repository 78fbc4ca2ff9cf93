"""Keeping commits from git's garbage collection without a ref, so that no push or fetch of refs can carry them.

Each is copied into a pack of its own with a `.keep` file, and git never prunes such a pack.
"""

from pathlib import Path

from msgspec import Struct

from gatepost.git import Git

_GOALS = "gatepost"  # the owner of the commits that the landing gate withholds


class Kept(Struct, frozen=True):
    """A kept commit, and the `.keep` file that protects its pack."""

    commit: str
    marker: Path

    @property
    def notes(self) -> list[str]:
        return self.marker.read_text("ascii").split()

    def release(self) -> None:
        """Leave the pack to `git gc`.

        Deleting it could take the only copy of objects that a branch needs.
        """
        self.marker.unlink(missing_ok=True)


def keep(
    git: Git, common: Path, commit: str, without: str | None, note: str, owner: str = _GOALS
) -> None:
    """Keep a commit, and as much of its history as `without` lacks. `note` is one word, or none."""
    folder = common / "objects" / "pack"
    marker = next((kept.marker for kept in all_kept(common, owner) if kept.commit == commit), None)
    if marker is None:
        stem = f"pack-{owner}-{commit}"
        revisions = f"{commit}\n^{without}\n" if without else f"{commit}\n"
        name = git.run(
            "pack-objects",
            "--quiet",
            "--revs",
            "--window=0",
            str(folder / stem),
            stdin=revisions.encode(),
        ).text
        marker = folder / f"{stem}-{name}.keep"
    with marker.open("a", encoding="ascii") as file:
        file.write(f"{note}\n")


def all_kept(common: Path, owner: str = _GOALS) -> list[Kept]:
    """List the commits that are kept for an owner, which may be a glob pattern."""
    markers = (common / "objects" / "pack").glob(f"pack-{owner}-*.keep")
    return [Kept(marker.stem.split("-")[-2], marker) for marker in markers]
