"""What a person has yet to read of a change that they passed in an earlier form."""

from collections.abc import Iterator

from msgspec import Struct

from gatepost.core.goals.goal import Candidate, Goal
from gatepost.git import Git
from gatepost.git.changes import differences
from gatepost.git.commits import merge_trees
from gatepost.git.patches import Patch, patches
from gatepost.landing.context import LandingContext
from gatepost.landing.goals.verdicts import last_passed_by_person


class Unread(Struct, frozen=True):
    """How a candidate's change differs from the one that was passed."""

    passed: str  # the commit that the person read
    candidate: Candidate
    altered: frozenset[str]  # paths that would now land with other contents
    # Paths that the target has changed meanwhile, where the candidate is no plain merge of the
    # two. It may undo the target's edit, which a comparison with `passed` would not show.
    overwritten: frozenset[str]

    @property
    def paths(self) -> list[str]:
        return sorted(self.altered | self.overwritten)

    def patches(self, git: Git) -> Iterator[Patch]:
        """Yield the patches that show the difference."""
        commit = self.candidate.commit
        for start, paths in ((self.passed, self.altered), (self.candidate.base, self.overwritten)):
            if not paths:
                continue
            for patch in patches(git, start, commit):
                if any(version.path in paths for version in patch.change.versions):
                    yield patch


def unread(context: LandingContext, goal: Goal, candidate: Candidate) -> Unread | None:
    """Return what differs from the change that a person passed. None if all of it is to be read."""
    passed = last_passed_by_person(context.goals, goal)
    if passed is None or not context.fleet.obtain(context, passed.commit):
        return None
    git = context.clone.git
    then = differences(git, passed.base, passed.commit)
    now = differences(git, candidate.base, candidate.commit)
    differing = {path for path in {*then, *now} if then.get(path) != now.get(path)}
    if not differing:
        return None
    altered = differing.intersection(differences(git, passed.commit, candidate.commit))
    on_target = differing.intersection(now, differences(git, passed.base, candidate.base))
    merged = merge_trees(git, candidate.base, passed.commit)
    overwritten = on_target.intersection(differences(git, merged.tree, candidate.commit))
    if not (altered or overwritten):
        return None
    return Unread(passed.commit, candidate, frozenset(altered), frozenset(overwritten))
