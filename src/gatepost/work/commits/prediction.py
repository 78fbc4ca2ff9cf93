"""Judging a commit before its call, where git's hook will not run to judge it afterwards.

This second way of judging is needed while git before 2.54 is supported. Such a git takes hooks only
from a directory, which the repository may track, or a host may switch off. From 2.54 on, the hook
is in git's config, and only a command that overrides the hooks' settings comes here.

The command is played on a copy of the index, so only one that does nothing but stage and commit can
be judged.
"""

import re
from itertools import takewhile
from pathlib import Path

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


def predicted_problem(
    checkout: WorkCheckout, work: Work, now: Snapshot, analysis: Analysis
) -> Problem | None:
    """Return why the commit that a command would make is refused, or cannot be foreseen."""
    first, *more = analysis.of(EffectKind.COMMIT)
    part = analysis.parts[first.part]
    call = _known_call(checkout, part)
    commit = read_commit(part)
    if more or call is None or commit is None or not commit.names <= _PLAIN_OPTIONS:
        return _UNFORESEEABLE
    adds = _adds_before(checkout, analysis, first.part)
    message = _message(checkout, now, commit)
    if adds is None or message is None:
        return _UNFORESEEABLE
    tree = _tree(checkout, now, adds, call.directory, commit)
    problem = _judge_as_commit(checkout, now, tree, message)
    return problem or evidence.commit_problem(checkout, work, now, tree)


def _adds_before(checkout: WorkCheckout, analysis: Analysis, position: int) -> list[GitCall] | None:
    """Return the `git add`s before a part of a command, or None if anything else acts there."""
    acting = {effect.part for effect in analysis.effects if not effect.only_looks}
    adds = []
    for earlier in sorted(part for part in acting if part < position):
        call = _known_call(checkout, analysis.parts[earlier])
        if call is None or not _is_plain_add(call):
            return None
        adds.append(call)
    return adds


def _message(checkout: WorkCheckout, now: Snapshot, commit: CommitCommand) -> str | None:
    if commit.message is None and now.head and {"--amend", "--no-edit"} <= commit.names:
        return list_commits(checkout.clone.git, "--no-walk", now.head)[0].message
    return commit.message


def _known_call(checkout: WorkCheckout, part: CommandPart) -> GitCall | None:
    """Return a git command that runs in this checkout, if all of its words are known."""
    if part.git and part.exact and Path(part.git.directory).is_relative_to(checkout.root):
        return part.git
    return None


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
        if not commit.pathspecs and commit.names.isdisjoint(("-o", "--only")):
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
