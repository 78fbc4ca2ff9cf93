import os
import subprocess
from pathlib import Path

from gatepost.app import App
from tests.support.cli import gatepost


def with_scratch_opened(policy, scratch):
    """Lets a policy's commands use the test's own folder, if they name it."""
    if str(scratch) not in policy or "writable" in policy:
        return policy
    if "[workspace]\n" not in policy:
        policy += "\n[workspace]\n"
    return policy.replace("[workspace]\n", f'[workspace]\nwritable = ["{scratch}"]\n')


class Repo:
    """A real git repository, driven as a user would."""

    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path, *init_options):
        path.mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "--quiet", "--template=", "--initial-branch=main", *init_options)
        repo._identify()
        repo.commit({"README.md": "# Sample\n"}, "Start")
        return repo

    def _identify(self):
        with (self.path / ".git/config").open("a") as config:
            config.write("[user]\n\tname = Tester\n\temail = tester@example.com\n")

    def git(self, *args):
        done = subprocess.run(
            ["git", *map(str, args)], cwd=self.path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.rstrip("\n")

    def write(self, files):
        """Text that starts with #! is made executable, and None deletes the file."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
                continue
            data = content if isinstance(content, bytes) else content.encode()
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            if data.startswith(b"#!"):
                path.chmod(0o755)

    def commit(self, files, message="Change"):
        self.write(files)
        self.git("add", "--", *files)
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.tip("HEAD")

    def branch(self, name, files, start="main"):
        """Commits on a new branch, and returns to the branch that was checked out."""
        self.git("switch", "--quiet", "--no-track", "--create", name, start)
        commit = self.commit(files, f"Add {name}")
        self.git("switch", "--quiet", "-")
        return commit

    def tip(self, revision="main"):
        return self.git("rev-parse", revision)

    def files(self, revision="main"):
        return self.git("ls-tree", "-r", "--name-only", revision).splitlines()

    def add_remote(self):
        """Makes a bare origin that has main, and returns it."""
        remote = Repo(self.path.with_name(self.path.name + ".git"))
        self.git("init", "--quiet", "--template=", "--bare", "--initial-branch=main", remote.path)
        self.git("remote", "add", "origin", remote.path)
        self.git("push", "--quiet", "--set-upstream", "origin", "main")
        return remote

    def clone(self, path):
        self.git("clone", "--quiet", "--template=", self.path, path)
        other = Repo(path)
        other._identify()
        return other

    def govern(self, policy, files=None):
        """Commits a policy and switches the gates on, as `gatepost init` would but with nothing proposed."""
        self.git("config", "gatepost.target", "main")
        policy = with_scratch_opened(policy, self.path.parent)
        return self.commit({"gatepost.toml": policy, **(files or {})}, "Add the policy")

    def gatepost(self, *args, **options):
        return gatepost(*args, cwd=self.path, **options)

    def app(self, **options):
        return App(self.path, dict(os.environ), **options)
