"""A checkout moves whole or not at all, and loses nothing that git does not hold."""

import errno
import itertools
import marshal
import os
import random
import shutil
import subprocess
import sys

import pytest

from gatepost.core.error import GatepostError
from gatepost.git import Completed, Git
from gatepost.git.move import move_checkout, renames
from gatepost.git.move.disk import is_folder, walk
from tests.support.cli import wait_for
from tests.support.repo import Repo

MAIN = "refs/heads/main"
PATHS = ["a", "b", "a/x", "a/y", "a/x/deep", "b/é y", "c/z", "c"]


def move(repo, new, **options):
    move_checkout(Git(repo.path, os.environ), MAIN, repo.tip(), new, **options)


def refusal(repo, new, **options):
    before = state(repo)
    with pytest.raises(GatepostError) as raised:
        move(repo, new, **options)
    assert state(repo) == before
    return raised.value


def files(repo):
    found = {}
    for path, status in walk(repo.path):
        file = repo.path / path
        if path.split("/")[0] != ".git" and not is_folder(status):
            found[path] = (
                status.st_mode,
                os.fsencode(os.readlink(file)) if file.is_symlink() else file.read_bytes(),
            )
    return found


def state(repo):
    directory = repo.path / ".git"
    refs = (directory / MAIN).read_bytes()
    return files(repo), (directory / "index").read_bytes(), refs, sorted(os.listdir(directory))


def commit_entries(repo, entries):
    """Make a commit on main that holds just these paths, each with a mode and a content.

    No file is touched.
    """
    lines = [
        "commit refs/heads/made",
        "committer A <a@example.com> 0 +0000",
        "data 0",
        f"from {repo.tip()}",
        "deleteall",
    ]
    for path, (mode, content) in entries.items():
        if mode == "160000":
            lines.append(f"M {mode} {content} {path}")
        else:
            lines += [f"M {mode} inline {path}", f"data {len(content)}", content]
    subprocess.run(
        ["git", "fast-import", "--quiet"],
        cwd=repo.path,
        input="\n".join([*lines, ""]).encode(),
        check=True,
    )
    return repo.tip("made")


def random_entries(chance):
    entries = {}
    for path in chance.sample(PATHS, 4):
        if not any(
            f"{path}/".startswith(f"{other}/") or other.startswith(f"{path}/") for other in entries
        ):
            link = ("120000", chance.choice(["c", "../b", "nowhere"]))
            text = f"version {chance.randrange(3)}" * chance.choice([1, 2000])
            entries[path] = chance.choice(
                [("100644", text), ("100755", text), link, ("160000", "1" * 40)]
            )
    return entries


def make_a_mess(repo, chance):
    """Do to a checkout what people do. Every byte of theirs contains `mine`."""
    repo.write({".git/info/exclude": "\n".join(chance.sample(["a", "b", "x", "*.log"], 2))})
    for number in range(chance.randrange(3)):
        file = repo.path / chance.choice([*PATHS, "a/run.log", "c/run.log", "elsewhere"])
        if any(parent.is_symlink() or parent.is_file() for parent in file.parents):
            continue
        if file.is_symlink():
            file.unlink()
        file.parent.mkdir(parents=True, exist_ok=True)
        kind = chance.choice(["file", "file", "link", "repository"])
        if file.is_dir() or (kind == "repository" and not file.exists()):
            repo.git("init", "--quiet", "--template=", file)
            (file / "x.txt").write_text(f"mine {number}")
        elif kind == "link" and not file.exists():
            file.symlink_to(f"mine {number}")
        else:
            file.write_text(f"mine {number}")


class FillingDisk:
    """Fails the nth write of a move: Gatepost's, the renaming script's, or one of git's."""

    def __init__(self, patch, nth):
        self.left = nth
        for owner, name in [(os, "mkdir"), (shutil, "copy2"), (marshal, "dumps"), (os, "utime")]:
            patch.setattr(owner, name, self.failing(getattr(owner, name)))
        patch.setattr(renames, "_rename", self.failing(renames._rename))
        attempt = Git.attempt

        def run_git(git, *args, **options):
            if "gatepost-advance" in args:  # here, so that its writes are counted
                return self.run_script(patch, git, args[-1])
            # a limit on the size of files stops git in the middle of one
            if "read-tree" in args and self.is_full():
                args = ("-c", "alias.limited=!ulimit -f 0; trap '' XFSZ; git", "limited", *args)
            return attempt(git, *args, **options)

        patch.setattr(Git, "attempt", run_git)

    def is_full(self):
        self.left -= 1
        return self.left == 0

    def failing(self, function):
        def write(*args, **options):
            if self.is_full():
                raise OSError(errno.ENOSPC, "No space left on device")
            return function(*args, **options)

        return write

    def run_script(self, patch, git, plan):
        patch.chdir(git.cwd)
        patch.setattr(os, "posix_spawnp", self.failing(os.posix_spawnp))
        return Completed(renames.main(plan), b"", "")


@pytest.mark.parametrize("seed", range(20))
def test_a_random_checkout_moves_whole_or_not_at_all_wherever_the_disk_fills(repo, seed):
    chance = random.Random(seed)
    repo.git("reset", "--quiet", "--hard", commit_entries(repo, random_entries(chance)))
    entries = random_entries(chance)
    old = repo.tip()
    new = commit_entries(repo, entries)
    make_a_mess(repo, chance)
    before = state(repo)
    mine = {
        path: file for path, file in before[0].items() if b"mine" in file[1] or "/.git/" in path
    }

    for nth in itertools.count(chance.randint(1, 3), 3):
        with pytest.MonkeyPatch.context() as patch:
            disk = FillingDisk(patch, nth)
            try:
                move_checkout(Git(repo.path, os.environ), MAIN, old, new)
                break
            except (GatepostError, OSError) as error:
                failure = error
        assert state(repo) == before
        if disk.left > 0:
            assert failure.code == "overlap"
            assert mine
            return

    after = files(repo)
    assert mine.items() <= after.items()
    assert repo.tip() == new
    assert repo.git("write-tree") == repo.tip(f"{new}^{{tree}}")
    wanted = {
        path: content.encode() for path, (mode, content) in entries.items() if mode != "160000"
    }
    assert {path: after[path][1] for path in after.keys() - mine.keys()} == {
        path: wanted[path] for path in wanted.keys() - mine.keys()
    }
    assert set(repo.git("diff-files", "--name-only", "-z", "--ignore-submodules").split("\0")) <= {
        "",
        *mine,
    }


@pytest.fixture
def submodule(repo, tmp_path):
    library = Repo.create(tmp_path / "library")
    library.commit({".gitignore": "*.log\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.path, "lib")
    repo.git("commit", "-qm", "Add a submodule")
    return Repo(repo.path / "lib")


@pytest.mark.parametrize(
    "replacement", [{"lib": ("120000", "elsewhere")}, {"lib/README.md": ("100644", "vendored")}]
)
@pytest.mark.parametrize("name", ["README.md", "new", "ignored.log"])
def test_work_inside_a_submodule_stops_its_replacement(repo, submodule, replacement, name):
    submodule.write({name: "mine"})
    assert f"uncommitted lib/{name} in" in str(refusal(repo, commit_entries(repo, replacement)))


def test_a_clean_submodule_can_be_replaced(repo, submodule):
    move(repo, commit_entries(repo, {"lib": ("100644", "a file")}))
    assert (repo.path / "lib").read_text() == "a file"
    assert repo.git("status", "--short") == ""


def test_a_dropped_submodule_keeps_its_files(repo, submodule):
    submodule.write({"new": "mine"})
    move(repo, commit_entries(repo, {"a": ("100644", "")}))
    assert (submodule.path / "new").read_text() == "mine"


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_a_file_that_git_was_told_to_overlook_is_replaced_only_if_it_has_no_edit(repo, flag):
    new = repo.branch("feature", {"README.md": "theirs"})
    repo.git("update-index", flag, "README.md")
    repo.write({"README.md": "mine"})
    assert refusal(repo, new).code == "overlap"
    repo.write({"README.md": "# Sample\n"})
    move(repo, new)
    assert (repo.path / "README.md").read_text() == "theirs"


@pytest.mark.parametrize("staged", ["a", "a/b", "a/b/c"])
def test_a_staged_file_whose_only_copy_is_in_the_index_stops_the_move(repo, staged):
    new = repo.branch("feature", {"a/b": "theirs"})
    repo.write({staged: "mine"})
    repo.git("add", staged)
    repo.write({staged: None})
    assert refusal(repo, new).code == "overlap"


def test_an_edit_made_at_the_last_moment_survives(repo):
    new = repo.branch("feature", {"a": "", "README.md": "theirs"})
    with pytest.raises(GatepostError, match=r"uncommitted README\.md"):
        move(repo, new, before=lambda: repo.write({"README.md": "mine"}))
    assert repo.git("status", "--short") == " M README.md"


def test_a_move_that_the_machine_cut_short_can_be_made_again(repo):
    repo.commit({"a": "old", "b": "old"})
    new = repo.branch("feature", {"a": "new", "b": "new", "c": "new"})
    repo.write({"a": "new", "b": None, "c": "new"})
    move(repo, new)
    assert repo.tip() == new
    assert repo.git("status", "--short") == ""


@pytest.mark.parametrize("lock", ["index.lock", f"{MAIN}.lock"])
def test_a_lock_of_gits_leaves_everything_as_it_was(repo, lock):
    new = repo.branch("feature", {"a/b": "", "README.md": None})
    repo.write({f".git/{lock}": ""})
    assert refusal(repo, new).code == "checkout-busy"


def test_files_are_written_by_the_new_attributes_and_the_checkouts_own_filter(repo):
    repo.commit({"upper.sh": "#!/bin/sh\ntr a-z A-Z"})
    new = repo.branch(
        "feature",
        {".gitattributes": "*.up filter=up\n*.bat eol=crlf", "a.up": "a\n", "b.bat": "b\n"},
    )
    repo.git("config", "filter.up.smudge", "./upper.sh")
    repo.git("config", "filter.up.clean", "tr A-Z a-z")
    move(repo, new)
    assert [(repo.path / name).read_bytes() for name in ("a.up", "b.bat")] == [b"A\n", b"b\r\n"]
    assert repo.git("status", "--short") == ""


@pytest.mark.live
def test_lfs_files_get_their_content(repo):
    repo.git("lfs", "install", "--local")
    move(
        repo,
        repo.branch(
            "feature", {".gitattributes": "*.bin filter=lfs -text\n", "big.bin": "real content"}
        ),
    )
    assert (repo.path / "big.bin").read_text() == "real content"
    assert repo.git("status", "--short") == ""


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_a_sparse_checkout_stays_sparse(repo, index):
    repo.commit({"in/a": "old", "out/a": "old"})
    new = repo.branch(
        "feature", dict.fromkeys(["in/a", "in/b", "out/a", "out/b", "other/c"], "new")
    )
    repo.git("sparse-checkout", "set", "--cone", index, "in")
    move(repo, new)
    assert sorted(files(repo)) == ["README.md", "in/a", "in/b"]
    assert repo.git("status", "--short") == ""


def test_a_move_ends_whole_when_gatepost_is_killed_among_the_renames(repo, tmp_path):
    old = repo.tip()
    new = repo.branch("feature", {"a": "", "README.md": "new"})
    killing = f'#!/bin/sh\ncase "$1" in update-ref) kill -KILL "$VICTIM";; esac\nexec {shutil.which("git")} "$@"'
    Repo(tmp_path).write({"programs/git": killing})
    script = (
        "import os, pathlib; from gatepost.git import Git; from gatepost.git.move import move_checkout\n"
        "git = Git(pathlib.Path.cwd(), os.environ | {'VICTIM': str(os.getpid())})\n"
        f"move_checkout(git.using(GIT_EXEC_PATH={str(tmp_path / 'programs')!r}), {MAIN!r}, {old!r}, {new!r})"
    )
    assert (
        subprocess.run([sys.executable, "-c", script], cwd=repo.path, check=False).returncode == -9
    )
    wait_for(lambda: not (repo.path / ".git/index.lock").exists())
    assert repo.tip() == new
    assert repo.git("status", "--short") == ""
