"""Where a work's checks run: in the person's checkout if that holds just the tree, and otherwise in a clean one."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from glob import escape
from pathlib import Path

from msgspec.structs import replace

from gatepost.checkouts import Checkouts
from gatepost.checkouts.conditions import conditions_of
from gatepost.checkouts.imports import own_code_first
from gatepost.core.digest import digest
from gatepost.core.sandbox import Sandbox
from gatepost.core.stop import Stop
from gatepost.git.checkout.status import status
from gatepost.git.repository import worktrees
from gatepost.project.checks import Prepared
from gatepost.work.checkout import WorkCheckout
from gatepost.work.snapshot import Snapshot
from gatepost.work.state.scope import Paths

# which a later check could take for that of an edited source
_NO_BYTECODE = {"PYTHONDONTWRITEBYTECODE": "1"}
_WHO = {"NAME": "Gatepost", "EMAIL": "gatepost@localhost"}
_SIGNATURE = {
    f"GIT_{role}_{part}": value for role in ("AUTHOR", "COMMITTER") for part, value in _WHO.items()
}


def surplus(checkout: WorkCheckout, now: Snapshot, tree: str) -> Paths:
    """Return the paths at which the checkout holds something other than the tree."""
    changed = checkout.changed(tree, now.tree)
    if not (checkout.clone.root / ".gitmodules").exists():
        return changed
    # A snapshot does not look inside a submodule.
    reported = status(checkout.clone.git, "--untracked-files=normal", "--ignore-submodules=none")
    return changed | {entry.path for entry in reported if entry.dirty_submodule}


def obstacle(checkout: WorkCheckout) -> str:
    """Why checks would not see just the tree in the person's checkout, although it has no other changes. Or nothing."""
    root = checkout.clone.root
    if any(not os.path.lexists(root / path) for path in checkout.snapshots.index().sparse):
        return "yours is sparse"
    if any(root in worktree.path.resolve().parents for worktree in worktrees(checkout.clone.git)):
        return "yours has another worktree inside it"
    return ""


def conditions(checkout: WorkCheckout, sandbox: Sandbox, *, in_place: bool) -> str:
    """A digest of what checks get from the caller. In place, that includes the ignored files of that very checkout."""
    clone = checkout.clone
    return digest(
        [conditions_of(clone, clone.git.env, sandbox), bytes(clone.root) if in_place else None]
    )


@contextmanager
def in_place(checkout: WorkCheckout, now: Snapshot, sandbox: Sandbox) -> Iterator[Prepared]:
    root = checkout.clone.root
    # Python trusts its bytecode after an edit that keeps a file's size and the second of its mtime.
    for source in (Path(path) for path in checkout.dirty(now) if path.endswith(".py")):
        for cached in (root / source.parent).glob(f"__pycache__/{escape(source.stem)}.*.pyc"):
            if os.access(cached.parent, os.W_OK) and not _holds(
                checkout, now.tree, cached.relative_to(root)
            ):
                cached.unlink(missing_ok=True)
    env = checkout.clone.git.env
    # a linked worktree, where an editable install would supply another work's code
    if (root / ".git").is_file():
        env = own_code_first(
            env, checkout.clone, root, [check.run for check in checkout.policy.checks.values()]
        )
    yield Prepared(root, {**env, "PWD": str(root), **_NO_BYTECODE}, sandbox)


def _holds(checkout: WorkCheckout, tree: str, path: Path) -> bool:
    return checkout.snapshots.trees.find(tree, str(path)) is not None


@contextmanager
def clean(
    checkout: WorkCheckout, commit: str, sandbox: Sandbox, stop: Stop, work: str
) -> Iterator[Prepared]:
    clone = checkout.clone
    with (
        Checkouts(clone, clone.git.env, sandbox).clean(
            commit, checkout.policy, stop, work
        ) as prepared,
        ExitStack() as loans,
    ):
        for name in () if checkout.policy.workspace.setup else _installed(checkout, commit):
            link = prepared.path / name
            if link.parent.is_dir() and link.parent.resolve().is_relative_to(
                prepared.path.resolve()
            ):
                loans.enter_context(_lent(clone.root, prepared.path, name))
        yield replace(prepared, env={**prepared.env, **_NO_BYTECODE})


def _installed(checkout: WorkCheckout, commit: str) -> Iterator[str]:
    """The person's installed dependencies, without which no check would run where no `setup` installs them."""
    git = checkout.clone.git
    for name in (
        path.removesuffix("/") for path in git.fields("ls-files", "-z", "--others", "--directory")
    ):
        folder = checkout.clone.root / name
        if folder.name == "node_modules" and folder.is_dir():
            yield name
        elif os.path.exists(folder / "pyvenv.cfg"):
            # A tool such as `uv run` finds an environment by itself, and would install into it.
            programs = f"{folder.name}/bin"
            named = any(programs in check.run for check in checkout.policy.checks.values())
            if (
                named
                or not git.attempt(
                    "grep", "--quiet", "--fixed-strings", "-e", programs, commit, "--"
                ).code
            ):
                yield name


@contextmanager
def _lent(their_root: Path, our_root: Path, name: str) -> Iterator[None]:
    """Link a folder of the person's into our checkout: entry by entry, so that tools can make hidden caches in it."""
    theirs = their_root / name
    ours = our_root / name
    if os.path.lexists(ours):
        yield
        return
    ours.mkdir()
    try:
        entries = [
            entry
            for entry in theirs.iterdir()
            if entry.name == ".bin" or not entry.name.startswith(".")
        ]
        scopes = [entry for entry in entries if entry.name.startswith("@") and entry.is_dir()]
        for entry in {
            *entries,
            *(package for scope in scopes for package in scope.iterdir()),
        }.difference(scopes):
            link = ours / entry.relative_to(theirs)
            link.parent.mkdir(exist_ok=True)
            link.symlink_to(_counterpart(entry, their_root, our_root))
        yield
    finally:
        shutil.rmtree(ours, ignore_errors=True)


def _counterpart(entry: Path, their_root: Path, our_root: Path) -> Path:
    """What a lent entry leads to. A workspace's own package is the one in our checkout, and not the person's."""
    real = Path(os.path.realpath(entry))
    if entry.is_symlink() and real.is_relative_to(their_root):
        inside = real.relative_to(their_root)
        if "node_modules" not in inside.parts and (our_root / inside / "package.json").exists():
            return our_root / inside
    return entry


def commit_of(checkout: WorkCheckout, tree: str, head: str | None) -> str:
    """A commit that the repository can check out. No ref reaches it, so git's own gc removes it."""
    checkout.snapshots.show_to_git(tree)
    private = checkout.snapshots.git
    parent = ("-p", head) if head else ()
    commit = (
        private.using(**_SIGNATURE)
        .run("commit-tree", "--no-gpg-sign", *parent, "-m", "To verify", tree)
        .text
    )
    wanted = f"{commit}\n^{head}\n" if head else f"{commit}\n"
    # As a pack, a large file is streamed. Git would hold the whole of a loose object.
    packs = checkout.clone.common / "objects/pack/pack"
    private.run(
        "pack-objects", "--quiet", "--revs", "--window=0", str(packs), stdin=wanted.encode()
    )
    return commit
