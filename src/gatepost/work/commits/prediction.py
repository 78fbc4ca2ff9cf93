"""Judging a commit before its call, where git's hook will not run to judge it afterwards.

The command is played on a copy of the index, so only one that does nothing but stage and commit can be judged.
"""

from pathlib import Path

from gatepost.clone import Clone
from gatepost.core.effect import Analysis, GitCall, Kind, Part
from gatepost.core.error import Problem
from gatepost.git import Git
from gatepost.git.repository import Repository
from gatepost.work import evidence
from gatepost.work.checkout import Checkout
from gatepost.work.guards.arguments import PATHSPEC, commit_options, read_commit
from gatepost.work.guards.commit import judge_commit
from gatepost.work.snapshot import Snapshot
from gatepost.work.snapshot.index import copy_index
from gatepost.work.state.records import Work

_PLAIN_OPTIONS = {
    *(PATHSPEC, "-a", "--all", "-o", "--only", "-m", "--message", "-F", "--file", "-q", "--quiet", "-s", "--signoff"),
    *("--amend", "--no-edit", "--allow-empty", "-S", "--gpg-sign", "--no-gpg-sign", "-v", "--verbose", "--trailer"),
    *("-n", "--no-verify", "--author", "--date", "--reset-author"),
}
_UNFORESEEABLE = Problem(
    "unforeseeable-commit",
    "Git's hooks do not run here, so a commit is judged before it is made, and this command does too much for that. "
    "Do the rest in calls of their own. Then make one commit, with its message spelt out, after nothing but `git add`.",
    'git commit -m "MESSAGE"',
)


def predicted_problem(checkout: Checkout, work: Work, now: Snapshot, analysis: Analysis) -> Problem | None:
    first, *more = analysis.of(Kind.COMMIT)
    part = analysis.parts[first.part]
    earlier = [analysis.parts[at] for at in sorted({it.part for it in analysis.effects if not it.only_looks})]
    earlier = earlier[: earlier.index(part)]
    if (
        more
        or part.git is None
        or not all(_is(it, "add", checkout) for it in earlier)
        or not _is(part, "commit", checkout)
    ):
        return _UNFORESEEABLE
    options = list(commit_options(part.git.arguments))
    names = {name for name, _ in options}
    message = read_commit(part, part.git).message
    if message is None and now.head and {"--amend", "--no-edit"} <= names:
        message = checkout.clone.git.text("log", "--max-count=1", "--no-show-signature", "--format=%B", now.head)
    if message is None or not names <= _PLAIN_OPTIONS:
        return _UNFORESEEABLE
    tree = _tree(checkout, now, [it.git for it in earlier if it.git], part.git, options)
    return _guards_problem(checkout, now, tree, message) or evidence.commit_problem(checkout, work, now, tree)


def _is(part: Part, subcommand: str, checkout: Checkout) -> bool:
    call = part.git
    if call is None or call.subcommand != subcommand or not part.exact:
        return False
    # `git add --edit` and its like take their cue from outside the command.
    prompts = subcommand == "add" and not {"-p", "-i", "-e", "--patch", "--interactive", "--edit"}.isdisjoint(
        call.arguments
    )
    return not prompts and Path(call.directory).is_relative_to(checkout.root)


def _tree(
    checkout: Checkout, now: Snapshot, adds: list[GitCall], commit: GitCall, options: list[tuple[str, str]]
) -> str:
    snapshots = checkout.snapshots
    with snapshots.store.scratch() as scratch:
        git = snapshots.git.using(GIT_INDEX_FILE=copy_index(snapshots.git_dir / "index", scratch))
        for add in adds:
            git.at(Path(add.directory)).run("add", *add.arguments)
        if any(name in ("-a", "--all") for name, _ in options):
            git.run("add", "--update")
        if pathspecs := [value for name, value in options if name == PATHSPEC]:
            named = _known(git.at(Path(commit.directory)), now, pathspecs)
            return snapshots.overlay(now.head or snapshots.trees.empty(), now.tree, named)
        return git.text("write-tree")


def _known(git: Git, now: Snapshot, pathspecs: list[str]) -> list[str]:
    with_head = [f"--with-tree={now.head}"] if now.head else []
    return git.fields("ls-files", "-z", "--full-name", *with_head, "--", *pathspecs)


def _guards_problem(checkout: Checkout, now: Snapshot, tree: str, message: str) -> Problem | None:
    git, clone = checkout.snapshots.git, checkout.clone
    parent = ("-p", now.head) if now.head else ()
    commit = git.run("commit-tree", "--no-gpg-sign", *parent, tree, stdin=message.encode(errors="replace")).text
    return judge_commit(Clone(git, Repository(clone.root, clone.common), clone.places), commit)
