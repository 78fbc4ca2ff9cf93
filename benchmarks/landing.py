"""Landing, beside mergetrain at its own defaults. Both push to a remote on the same disk.

Usage: .venv/bin/python benchmarks/landing.py [good | bad | forty | instant]...

The project is toolz, with its own tests under pytest. It counts the runs of the whole suite and the
tests that ran, which a busy machine does not change, as well as the time.
"""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
GATEPOST = Path(sys.executable).with_name("gatepost")
TOOLS = ROOT / ".tools/mergetrain"
PACKAGES = ("mergetrain==3.7.1", "toolz==1.0.0", "pytest")
PASS = """echo '{"verdict": "pass"}'"""
PYTEST = "python -m pytest -q -p no:cacheprovider toolz"
# Gatepost sees no runner behind this command, and so gets no results for each test.
OPAQUE = "python run_suite.py"
RUN_SUITE = """import os, sys
os.execv(sys.executable, [sys.executable, *"-m pytest -q -p no:cacheprovider toolz".split()])
"""
COUNTER = """import pytest

ran = []

def pytest_runtest_logreport(report):
    if report.when == "setup":
        ran.append(report.nodeid)

def pytest_unconfigure():
    with open({log!r}, "a") as log:
        print(len(ran), file=log)
"""
# Each of these, put at the end of a module, breaks a test or two.
BREAKAGES = (
    ("toolz/itertoolz.py", "def isdistinct(seq):\n    'Always.'\n    return True\n"),
    ("toolz/recipes.py", "def countby(key, seq):\n    'Nothing.'\n    return {}\n"),
    ("toolz/functoolz.py", "def thread_last(val, *forms):\n    'Unchanged.'\n    return val\n"),
    (
        "toolz/dicttoolz.py",
        "def keyfilter(predicate, d, factory=dict):\n    'All.'\n    return d\n",
    ),
)


@dataclass
class Cost:
    seconds: float
    runs: list[int]  # the number of tests in each run of pytest

    def __str__(self):
        if not self.runs:
            return f"{self.seconds:.2f} s"
        suite = max(self.runs)
        return (
            f"{self.runs.count(suite)} whole runs and {len(self.runs) - self.runs.count(suite)} "
            f"partial, {sum(self.runs) / suite:.2f} runs' worth of tests, {self.seconds:.1f} s"
        )


class Project:
    """A repository with a remote, and a branch for each change."""

    def __init__(self, folder, branches, bad):
        self.folder = folder
        self.path = folder / "project"
        self.log = folder / "counts/log"
        self.branches = [f"change-{number}" for number in range(branches)]
        self.bad = dict(zip(bad, BREAKAGES, strict=False))
        self.env = {
            "HOME": str(folder / "home"),
            "PATH": f"{TOOLS.resolve()}/bin:/usr/local/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
        }
        for made in (folder / "home", self.log.parent):
            made.mkdir()
        self.log.touch()
        (folder / "home/.gitconfig").write_text("[user]\nname = Bench\nemail = b@example.com\n")
        (package,) = TOOLS.glob("lib/*/site-packages/toolz")
        shutil.copytree(package, self.path / "toolz", ignore=shutil.ignore_patterns("__pycache__"))
        (self.path / "conftest.py").write_text(COUNTER.format(log=str(self.log)))
        (self.path / "run_suite.py").write_text(RUN_SUITE)
        (self.path / ".gitignore").write_text(".mergetrain/\n__pycache__/\n")
        self.run("git", "init", "-qb", "main")
        self.run("git", "init", "-qb", "main", "--bare", folder / "remote.git")
        self.run("git", "remote", "add", "origin", folder / "remote.git")

    def run(self, *argv, check=True):
        return subprocess.run(
            argv,
            cwd=self.path,
            env=self.env,
            check=check,
            capture_output=True,
            stdin=subprocess.DEVNULL,
        )

    def publish_and_branch(self):
        self.run("git", "add", "-A")
        self.run("git", "commit", "-qm", "Start")
        self.run("git", "push", "-qu", "origin", "main")
        for number, branch in enumerate(self.branches):
            self.run("git", "switch", "-qc", branch, "main")
            (self.path / branch).write_text(branch)
            if number in self.bad:
                module, code = self.bad[number]
                with (self.path / module).open("a") as file:
                    file.write(f"\n\n{code}")
            self.run("git", "add", "-A")
            self.run("git", "commit", "-qm", f"Add {branch}")
        self.run("git", "switch", "-q", "main")

    def timed(self, *argv):
        started = time.perf_counter()
        self.run(*argv, check=not self.bad)
        return time.perf_counter() - started

    @property
    def is_landed(self):
        """Whether the target has the good branches and no others."""
        listing = self.run(
            "git", "-C", self.folder / "remote.git", "ls-tree", "--name-only", "main"
        )
        landed = {name for name in listing.stdout.decode().split() if name in self.branches}
        return landed == {name for n, name in enumerate(self.branches) if n not in self.bad}

    def cost(self, seconds):
        assert self.is_landed
        return Cost(seconds, [int(line) for line in self.log.read_text().split()])


@contextmanager
def new_project(branches, bad):
    if not list(TOOLS.glob("lib/*/site-packages/toolz")):
        subprocess.run([sys.executable, "-m", "venv", TOOLS], check=True)
        subprocess.run([TOOLS / "bin/pip", "install", "--quiet", *PACKAGES], check=True)
    with tempfile.TemporaryDirectory() as folder:
        yield Project(Path(folder), branches, bad)


def gatepost(branches, check, bad=(), *, first_landing=False):
    """Return the cost of one `land`. A first landing also runs the suite on its base, once."""
    with new_project(branches, bad) as project:
        (project.path / "gatepost.toml").write_text(
            f"[checks]\ntest = '{check}'\n[roles.reviewer]\ncommand = '''{PASS} '''\n"
            f"[land]\nremote = 'origin'\n[workspace]\nwritable = ['{project.log.parent}']\n"
        )
        project.run(GATEPOST, "init", "--target", "main")
        project.publish_and_branch()
        if not first_landing:
            project.run("git", "switch", "-qc", "earlier")
            (project.path / "earlier").touch()
            project.run("git", "add", "-A")
            project.run("git", "commit", "-qm", "Land something earlier")
            project.run("git", "switch", "-q", "main")
            project.run(GATEPOST, "land", "earlier")
        project.log.write_text("")
        return project.cost(project.timed(GATEPOST, "land", *project.branches))


def mergetrain(branches, check, bad=()):
    """Return the cost of its daemon alone. The time to enqueue the branches is left out."""
    program = TOOLS / "bin/mergetrain"
    with new_project(branches, bad) as project:
        (project.path / ".mergetrain.yaml").write_text(
            f"version: 2\nproject:\n  name: bench\ngates:\n  - name: test\n    run: '{check}'\n"
        )
        project.publish_and_branch()
        for branch in project.branches:
            worktree = project.folder / branch
            project.run("git", "worktree", "add", "-q", worktree, branch)
            options = ("--auto", "--task", branch, "--branch", branch, "--worktree", worktree)
            project.run(program, "enqueue", *options)
        seconds = 0
        for _ in project.branches:
            seconds += project.timed(program, "daemon", "--once")
            if project.is_landed:
                break
        return project.cost(seconds)


def compare(title, branches, check, bad, target):
    ours = gatepost(branches, check, bad)
    theirs = mergetrain(branches, check, bad)
    print(f"{title}\n  gatepost:   {ours}\n  mergetrain: {theirs}")
    print(f"  ratio of times {ours.seconds / theirs.seconds:.2f}; target: {target}", flush=True)


def good():
    compare("Eight good branches", 8, PYTEST, (), "1 run, and 1.25 plus one review")
    print(f"  gatepost, in its first landing: {gatepost(8, PYTEST, first_landing=True)}")


def bad():
    compare("Eight, one bad", 8, PYTEST, (2,), "2.5 runs' worth of tests")
    opaque = gatepost(8, OPAQUE, (2,), first_landing=True)
    print(f"  gatepost, with no results for each test: {opaque}; target: 5 runs")


def forty():
    spoilt = sorted(random.Random(1).sample(range(40), 4))
    compare("Forty, a tenth bad", 40, PYTEST, spoilt, "0.33")


def instant():
    for branches in (1, 8):
        compare(f"{branches} with instant gates", branches, "true", (), "none")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["good", "bad", "forty"]:
        globals()[name]()
