"""What a remote answers. The caller runs the command, since each has its own way with an outage."""

from msgspec import Struct

from gatepost.git import Completed

# The start of a command whose output `pushed_refs` reads. It sends only the refs that follow.
PUSH = ("push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no")


class PushedRef(Struct, frozen=True):
    """What became of one ref in a push."""

    name: str  # on the remote
    accepted: bool
    summary: str  # git's words, such as `[rejected] (stale info)`

    @property
    def rejected_by_remote(self) -> bool:
        """Whether the remote said no, as a hook or a protected branch does."""
        return self.summary.startswith("[remote rejected]")

    @property
    def unanswered(self) -> bool:
        """Whether the remote never said what it did, so that the ref may have moved."""
        return self.summary.startswith("[remote failure]")


def pushed_refs(push: Completed) -> list[PushedRef]:
    """Read the output of `PUSH`."""
    rows = [line.split("\t") for line in push.lines if line.count("\t") == 2]
    return [
        PushedRef(refspec.partition(":")[2], accepted=flag != "!", summary=summary)
        for flag, refspec, summary in rows
    ]


def advertised_refs(listing: Completed) -> dict[str, str]:
    """Read the output of `git ls-remote`: each ref's object id, by its full name."""
    rows = (line.split("\t") for line in listing.lines)
    return {name: object_id for object_id, name in rows}
