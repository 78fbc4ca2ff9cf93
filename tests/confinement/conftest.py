"""A shell in one of Gatepost's checkouts, under each of Linux's mechanisms in turn."""

import os
import shlex
import shutil

import pytest

from gatepost.app.sandbox import sandbox
from gatepost.confinement.mechanisms.bubblewrap import Bubblewrap
from gatepost.core.sandbox import Grant
from gatepost.system import process
from tests.support.landing import toml


class ConfinedShell:
    def __init__(self, repo, home, mechanism):
        self.repo = repo
        self.home = home
        self.mechanism = mechanism
        self.checkout = home / ".cache/gatepost/checkouts/one"
        repo.govern("")
        repo.git("worktree", "add", "--quiet", "--detach", self.checkout)

    def allow(self, **workspace):
        self.repo.govern(toml("workspace", **workspace))

    def sandbox(self, **grant):
        app = self.repo.app()
        made = sandbox(app, app.policy).granting(Grant(**grant))
        if self.mechanism == "bubblewrap without overlays":
            made.enforcer = Bubblewrap(shutil.which("bwrap"), overlays=False)
        assert made.mechanism == self.mechanism.split()[0]
        assert made.enforcer.overlays == (self.mechanism == "bubblewrap")
        return made

    def run(self, command, writes=True, **grant):
        argv = process.shell(command)
        with self.sandbox(**grant).confine(argv, os.environ, self.checkout, writes=writes) as start:
            outcome = process.run(start.argv, cwd=self.checkout, env=start.env, timeout=120)
        self.refusals = start.refusals(outcome.output)
        return outcome

    def says(self, command, **options):
        outcome = self.run(command, **options)
        assert outcome.succeeded, outcome.output
        return outcome.stdout.strip()

    def explains(self, command, **options):
        assert not self.run(command, **options).succeeded
        return self.refusals

    def sees(self, path, **options):
        """What a run reads at a path, by its own name and by way of the run's HOME."""
        names = [shlex.quote(str(path))]
        if path.is_relative_to(self.home):
            names.append("~/" + shlex.quote(str(path.relative_to(self.home))))
        return self.says(" || ".join([*(f"cat {name}" for name in names), ":"]), **options)

    def changes(self, path, **options):
        """Whether a run's write to a path arrives outside."""
        before = path.read_bytes() if path.exists() else None
        self.run(f"echo x >> {shlex.quote(str(path))}", **options)
        return path.exists() and path.read_bytes() != before

    def put(self, name, text="private"):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        if text.startswith("#!"):
            path.chmod(0o755)
        return path


@pytest.fixture(params=["bubblewrap", "bubblewrap without overlays", "landlock"])
def confined(request, repo, home):
    shell = ConfinedShell(repo, home, request.param)
    if request.param == "landlock":
        shell.put("bin/bwrap", "#!/bin/sh\nexit 1")
        os.environ["PATH"] = f"{home}/bin:{os.environ['PATH']}"
    return shell
