"""Foreseeing the tree that a command will commit, by playing it on a copy of the index.


Where git's hook will not run, the commit is judged by this alone, so only a command that does
nothing but stage and commit will do. That is needed while git before 2.54 is supported: such a git
takes hooks only from a directory, which the repository may track, or a host may switch off.


Where the hook does run, a likely tree is enough, to ask the person or to start the checks.
"""

import re
from itertools import takewhile
from pathlib import Path

from msgspec import Struct

from gatepost.core.calls.effect import Analysis, CommandPart, EffectKind, GitCall
from gatepost.core.error import Problem
from gatepost.git import Git
from gatepost.git.commits import list_commits
from gatepost.git.repository import Repository
from gatepost.project.clone import Clone
from gatepost.work import evidence
from gatepost.work.calls.commit_command import PATHSPEC, CommitCommand, read_commit
from gatepost.work.checkout import WorkCheckout
from gatepost.work.guards.commit import guards_problem
from gatepost.work.snapshot import Snapshot
from gatepost.work.snapshot.index import copy_index
from gatepost.work.state.records import Work

_PLAIN_OPTIONS = {
    *(PATHSPEC, "-a", "--all", "-o", "--only", "--amend", "--allow-empty"),  # what it holds
    *("-m", "--message", "-F", "--file", "--no-edit", "-s", "--signoff", "--trailer"),  # message
    *("--author", "--date", "--reset-author", "-S", "--gpg-sign", "--no-gpg-sign"),  # who made it
    *("-q", "--quiet", "-v", "--verbose", "-n", "--no-verify"),
}
# Others, such as --patch and --pathspec-from-file, take their cue from outside the command.
_PLAIN_ADD_OPTION = re.compile(
    r"-[ANfuv]+|--(?:all|no-all|update|force|verbose|intent-to-add|renormalize|chmod=[+-]x)"
)
_UNFORESEEABLE = Problem(
    "unforeseeable-commit",
    "Git's hooks do not run here, so a commit is judged before it is made, and this command does "
    "too much for that. Do the rest in calls of their own. Then make one commit, with its message "
    "spelt out, after nothing but `git add`.",
    'git commit -m "MESSAGE"',
)


class Forecast(Struct, frozen=True):
    """What a command will commit."""

    tree: str
    is_sure: bool  # nothing else that the command does can change that
    message: str | None


def forecast(checkout: WorkCheckout, now: Snapshot, analysis: Analysis) -> Forecast | None:
    """Return what a command's first commit is likely to hold, if that can be told."""
    first, *more = analysis.of(EffectKind.COMMIT)
    part = analysis.parts[first.part]
    commit = read_commit(part)
    if commit is None or not commit.names <= _PLAIN_OPTIONS or not _is_here(checkout, part):
        return None
    is_sure = part.exact and not more
    acting = {effect.part for effect in analysis.effects if not effect.only_looks}
    adds = []
    for position in sorted(position for position in acting if position < first.part):
        earlier = analysis.parts[position]
        if earlier.git is None:
            is_sure = False
        elif not (earlier.exact and _is_here(checkout, earlier)):
            return None
        elif _is_plain_add(earlier.git):
            adds.append(earlier.git)
        elif not (checkout.policy.work.is_implicit and _leaves_the_index(earlier.git)):
            return None
    assert part.git
    tree = _tree(checkout, now, adds, part.git.directory, commit)
    # Git takes the paths that a commit names onto HEAD, which the command may have moved.
    if len(adds) < sum(position < first.part for position in acting) and _is_partial(commit):
        is_sure = False
    return Forecast(tree, is_sure, _message(checkout, now, commit))


def forecast_problem(
    checkout: WorkCheckout, now: Snapshot, foreseen: Forecast | None
) -> Problem | None:
    """Return why a commit cannot be judged by its forecast alone, or what the guards say of it."""
    if foreseen is None or not foreseen.is_sure or foreseen.message is None:
        return _UNFORESEEABLE
    return _judge_as_commit(checkout, now, foreseen.tree, foreseen.message)


def predicted_problem(
    checkout: WorkCheckout, work: Work, now: Snapshot, analysis: Analysis
) -> Problem | None:
    """Return why the commit that a command would make is refused, or cannot be foreseen."""
    foreseen = forecast(checkout, now, analysis)
    problem = forecast_problem(checkout, now, foreseen)
    if problem or foreseen is None:
        return problem
    return evidence.commit_problem(checkout, work, now, foreseen.tree)


def _leaves_the_index(call: GitCall) -> bool:
    """Return whether a command only moves the branch back, or starts a new one where HEAD is."""
    match call.subcommand, call.arguments:
        case "reset", arguments:
            options = {word for word in arguments if word.startswith("-")}
            return options - {"-q", "--quiet"} == {"--soft"}
        case ("switch", ("-c" | "--create", _)) | ("checkout", ("-b", _)):
            return True
        case _:
            return False


def _is_partial(commit: CommitCommand) -> bool:
    return bool(commit.pathspecs) or not commit.names.isdisjoint(("-o", "--only"))


def _message(checkout: WorkCheckout, now: Snapshot, commit: CommitCommand) -> str | None:
    if commit.message is None and now.head and {"--amend", "--no-edit"} <= commit.names:
        return list_commits(checkout.clone.git, "--no-walk", now.head)[0].message
    return commit.message


def _is_here(checkout: WorkCheckout, part: CommandPart) -> bool:
    return part.git is not None and Path(part.git.directory).is_relative_to(checkout.root)


def _is_plain_add(call: GitCall) -> bool:
    words = takewhile(lambda word: word != "--", call.arguments)
    options = [word for word in words if word.startswith("-")]
    return call.subcommand == "add" and all(map(_PLAIN_ADD_OPTION.fullmatch, options))


def _tree(
    checkout: WorkCheckout,
    now: Snapshot,
    adds: list[GitCall],
    directory: str,
    commit: CommitCommand,
) -> str:
    """Return the tree that a commit would hold after some `git add`s."""
    snapshots = checkout.snapshots
    with snapshots.store.scratch() as scratch:
        git = snapshots.git.using(GIT_INDEX_FILE=copy_index(snapshots.git_dir / "index", scratch))
        for add in adds:
            git.at(Path(add.directory)).run("add", *add.arguments)
        if not commit.names.isdisjoint(("-a", "--all")):
            git.run("add", "--update")
        if not _is_partial(commit):
            return git.text("write-tree")
        named = _tracked(git.at(Path(directory)), now, commit.pathspecs) if commit.pathspecs else []
        return snapshots.overlay(now.head or snapshots.trees.empty(), now.tree, named)


def _tracked(git: Git, now: Snapshot, pathspecs: tuple[str, ...]) -> list[str]:
    with_head = [f"--with-tree={now.head}"] if now.head else []
    return git.fields("ls-files", "-z", "--full-name", *with_head, "--", *pathspecs)


def _judge_as_commit(
    checkout: WorkCheckout, now: Snapshot, tree: str, message: str
) -> Problem | None:
    """Make the commit in our own store, and return what the guards say of it."""
    checkout.snapshots.show_to_git(tree)
    git = checkout.snapshots.git
    clone = checkout.clone
    parent = ("-p", now.head) if now.head else ()
    stdin = message.encode(errors="replace")
    commit = git.run("commit-tree", "--no-gpg-sign", *parent, tree, stdin=stdin).text
    return guards_problem(Clone(git, Repository(clone.root, clone.common), clone.places), commit)
