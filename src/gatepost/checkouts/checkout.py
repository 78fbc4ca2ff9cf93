import os
import shutil
from collections.abc import Collection
from pathlib import Path

from gatepost.checkouts.drivers import confined_git, share_filter_state
from gatepost.core.error import GatepostError
from gatepost.core.files import Stamp, stamp
from gatepost.core.sandbox import Sandbox
from gatepost.core.text import short
from gatepost.git import PLAIN_DIFF, Git, on_disk
from gatepost.git.gitlinks import submodules
from gatepost.project.clone import Clone

# Whatever the person's own checkout leaves out or takes on trust, ours holds every file and looks at each.
_WHOLE = (
    "core.sparseCheckout=false",
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "submodule.recurse=false",
)


class Checkout:
    """A linked worktree of ours, always on a detached HEAD."""

    def __init__(self, clone: Clone, path: Path, sandbox: Sandbox) -> None:
        self.clone = clone
        self.path = path
        self.git = confined_git(clone, path, sandbox).using(*_WHOLE)

    @property
    def memo_file(self) -> Path:
        """Says where the files that the checkout keeps came from."""
        return self.clone.state / "checkouts" / self.path.name

    @property
    def git_directory(self) -> Path | None:
        """None unless the checkout and the clone still point at each other."""
        try:
            directory = (
                self.path / os.fsdecode((self.path / ".git").read_bytes()[8:].rstrip(b"\n"))
            ).resolve()
            back = directory / os.fsdecode((directory / "gitdir").read_bytes().rstrip(b"\n"))
        except OSError:
            return None
        ours = directory.parent == self.clone.common.resolve() / "worktrees"
        return directory if ours and back.resolve() == (self.path / ".git").resolve() else None

    def reset(self, commit: str, keep: Collection[str] = ()) -> bool:
        """Hold the commit and nothing else but `keep`. Returns whether the checkout was reused."""
        directory = self.git_directory
        reused = (
            directory is not None
            and not (directory / "rebase-merge").exists()
            and self._reuse(commit, keep)
        )
        if not reused:
            self._create(commit)
        if (self.path / ".gitmodules").exists():
            self._populate(commit)
        return reused

    def _reuse(self, commit: str, keep: Collection[str]) -> bool:
        # Git does not write a file again when only the rules for converting it have changed.
        if self.git.attempt(
            "diff", "--quiet", *PLAIN_DIFF, "HEAD", commit, "--", ":(glob)**/.gitattributes"
        ).code:
            return False
        try:
            on_disk.clear_flags(self.git)
            self.git.run("checkout", "--quiet", "--force", "--detach", commit)
            self.clean(keep)
            return not on_disk.is_beyond_reset(self.git)
        except GatepostError:
            return False

    def clean(self, keep: Collection[str]) -> None:
        """Remove every untracked file but those that `keep` names."""
        self.git.run("clean", "-ffdxq", *(f"--exclude={pattern}" for pattern in keep))

    def _create(self, commit: str) -> None:
        self._delete_files()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.clone.repository_lock():
            # Twice --force takes over the registration of a checkout that was deleted, even a locked one.
            # Git finds that registration only if the parent directory exists.
            adding = (
                "worktree",
                "add",
                "--quiet",
                "--force",
                "--force",
                "--detach",
                "--no-checkout",
            )
            self.clone.git.using(*_WHOLE).run(*adding, str(self.path), commit)
        if directory := self.git_directory:
            share_filter_state(self.clone, directory)
        self.git.run("checkout", "--quiet", "--force", "--detach", commit)

    def _populate(self, commit: str) -> None:
        clone = self.clone
        # Git's submodule commands die of a gitlink that .gitmodules does not list, unless they are given the others.
        paths = submodules(self.git)
        if not paths:
            return
        # Git distrusts a submodule at a local path. One that the target itself names is the user's choice.
        approved = clone.git.blob(clone.target_ref(clone.policy.land.remote), ".gitmodules")
        trusted = (
            ("-c", "protocol.file.allow=always")
            if approved == clone.git.blob(commit, ".gitmodules")
            else ()
        )
        # Unlike --init, submodule.active writes nothing to the config that all checkouts share.
        updating = (
            "-c",
            "submodule.active=.",
            "submodule",
            "update",
            "--checkout",
            "--force",
            "--recursive",
        )
        done = self.git.attempt(*trusted, *updating, "--", *(f":(literal){path}" for path in paths))
        if done.code:
            message = (
                f"The submodules of {short(commit)} cannot be fetched. Are their commits "
                f"pushed?\n{done.stderr}"
            )
            raise GatepostError("submodule-unavailable", message, "git submodule foreach git push")
        _clean_submodules(self.git, paths)

    def altered(self, commit: str | None) -> tuple[str, ...]:
        """The tracked files that differ from a commit, or with None from the index."""
        on_disk.clear_flags(self.git)
        return tuple(on_disk.differing(self.git, commit or self.git.text("write-tree")))

    def tree(self, leaving: Collection[str] = ()) -> str:
        """Stage everything but the untracked paths in `leaving`, and return the tree."""
        on_disk.clear_flags(self.git)
        leaving = {*leaving, *on_disk.only_renormalised(self.git, "HEAD")}
        self.git.run("add", "--all")
        if leaving:
            paths = os.fsencode("\0".join(leaving))
            unstaging = ("reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul")
            self.git.run("--literal-pathspecs", *unstaging, stdin=paths)
        return self.git.text("write-tree")

    def untracked(self, *, ignored: bool) -> list[str]:
        options = () if ignored else ("--exclude-standard",)
        return self.git.fields(
            "ls-files", "-z", "--others", "--directory", "--no-empty-directory", *options
        )

    def untracked_stamps(self) -> dict[str, Stamp]:
        """Every untracked file, ignored or not, with what changes when it does."""
        return {
            path: stamp(self.path / path) for path in self.git.fields("ls-files", "-z", "--others")
        }

    def matching(self, patterns: Collection[str]) -> list[str]:
        """The untracked files and whole folders that ignore patterns name."""
        naming = (f"--exclude={pattern}" for pattern in patterns)
        found = self.git.fields("ls-files", "-z", "--others", "--ignored", "--directory", *naming)
        paths = {path.removesuffix("/") for path in found}
        # Git also lists a folder that holds nothing but matches.
        return sorted(paths - {str(parent) for path in paths for parent in Path(path).parents})

    def restore_tracked(self) -> None:
        """Put back the tracked files whose content has changed. The others keep their times."""
        self.git.attempt("update-index", "-q", "--refresh")
        self.git.run("reset", "--quiet", "--hard")

    def remove(self) -> None:
        directory = self.git_directory
        self._delete_files()
        self.memo_file.unlink(missing_ok=True)
        if directory:
            with self.clone.repository_lock():
                shutil.rmtree(directory)

    def _delete_files(self) -> None:
        # Some tools, Go's among them, leave directories that their owner may not write.
        for folder, _, _ in os.walk(self.path):
            os.chmod(folder, 0o700)
        if self.path.exists():
            shutil.rmtree(self.path)


def _clean_submodules(git: Git, paths: Collection[str]) -> None:
    for path in paths:
        if (git.cwd / path / ".git").exists():
            inside = git.at(git.cwd / path)
            inside.run("clean", "-ffdxq")
            _clean_submodules(inside, submodules(inside))
