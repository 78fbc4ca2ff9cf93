"""Judging a commit before its call, where git's hook will not run to judge it afterwards.

The command is played on a copy of the index, so only one that does nothing but stage and commit can be judged.
"""

import re
from itertools import takewhile
from pathlib import Path

from gatepost.core.calls.effect import Analysis, CommandPart, EffectKind, GitCall
from gatepost.core.error import Problem
from gatepost.git import Git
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
    *(
        PATHSPEC,
        "-a",
        "--all",
        "-o",
        "--only",
        "-m",
        "--message",
        "-F",
        "--file",
        "-q",
        "--quiet",
        "-s",
        "--signoff",
    ),
    *(
        "--amend",
        "--no-edit",
        "--allow-empty",
        "-S",
        "--gpg-sign",
        "--no-gpg-sign",
        "-v",
        "--verbose",
        "--trailer",
    ),
    *("-n", "--no-verify", "--author", "--date", "--reset-author"),
}
# Others, such as --patch and --pathspec-from-file, take their cue from outside the command.
_PLAIN_ADD_OPTION = re.compile(
    r"-[ANfuv]+|--(?:all|no-all|update|force|verbose|intent-to-add|renormalize|chmod=[+-]x)"
)
_UNFORESEEABLE = Problem(
    "unforeseeable-commit",
    "Git's hooks do not run here, so a commit is judged before it is made, and this command does too much for that. "
    "Do the rest in calls of their own. Then make one commit, with its message spelt out, after nothing but `git add`.",
    'git commit -m "MESSAGE"',
)


def predicted_problem(
    checkout: WorkCheckout, work: Work, now: Snapshot, analysis: Analysis
) -> Problem | None:
    first, *more = analysis.of(EffectKind.COMMIT)
    earlier = sorted(
        {
            effect.part
            for effect in analysis.effects
            if effect.part < first.part and not effect.only_looks
        }
    )
    adds = [
        call
        for at in earlier
        if (call := _known_call(checkout, analysis.parts[at])) and _is_plain_add(call)
    ]
    part = analysis.parts[first.part]
    call = _known_call(checkout, part)
    commit = read_commit(part)
    if more or len(adds) < len(earlier) or not (call and commit and commit.names <= _PLAIN_OPTIONS):
        return _UNFORESEEABLE
    message = commit.message
    if message is None and now.head and {"--amend", "--no-edit"} <= commit.names:
        message = checkout.clone.git.text(
            "log", "--max-count=1", "--no-show-signature", "--format=%B", now.head
        )
    if message is None:
        return _UNFORESEEABLE
    tree = _tree(checkout, now, adds, call.directory, commit)
    return _judge_as_commit(checkout, now, tree, message) or evidence.commit_problem(
        checkout, work, now, tree
    )


def _known_call(checkout: WorkCheckout, part: CommandPart) -> GitCall | None:
    return (
        part.git
        if part.git and part.exact and Path(part.git.directory).is_relative_to(checkout.root)
        else None
    )


def _is_plain_add(call: GitCall) -> bool:
    options = (
        word
        for word in takewhile(lambda word: word != "--", call.arguments)
        if word.startswith("-")
    )
    return call.subcommand == "add" and all(map(_PLAIN_ADD_OPTION.fullmatch, options))


def _tree(
    checkout: WorkCheckout,
    now: Snapshot,
    adds: list[GitCall],
    directory: str,
    commit: CommitCommand,
) -> str:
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
    checkout.snapshots.show_to_git(tree)
    git = checkout.snapshots.git
    clone = checkout.clone
    parent = ("-p", now.head) if now.head else ()
    commit = git.run(
        "commit-tree", "--no-gpg-sign", *parent, tree, stdin=message.encode(errors="replace")
    ).text
    return guards_problem(Clone(git, Repository(clone.root, clone.common), clone.places), commit)
