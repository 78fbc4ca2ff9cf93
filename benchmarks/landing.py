"""Landing, beside mergetrain in ordered mode. Both push to a remote on the same disk.

Usage: .venv/bin/python benchmarks/landing.py [instant | waiting | bad | many]...
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
GATEPOST = Path(sys.executable).with_name("gatepost")
PEER = ROOT / ".tools/mergetrain"
PASS = """echo '{"verdict": "pass"}'"""


class Project:
    def __init__(self, folder, branches, bad=()):
        self.folder, self.path = folder, folder / "project"
        self.env = {"HOME": str(folder), "PATH": "/usr/local/bin:/usr/bin:/bin", "LANG": "C.UTF-8"}
        self.branches, self.bad = [f"change-{n}" for n in range(branches)], bad
        self.path.mkdir()
        (folder / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.com\n")
        self.run("git", "init", "-qb", "main")
        self.run("git", "init", "-qb", "main", "--bare", folder / "remote.git")
        self.run("git", "remote", "add", "origin", folder / "remote.git")
        for n in range(100):
            (self.path / f"module_{n}.py").write_text(f"VALUE = {n}\n" * 50)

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
        for n, branch in enumerate(self.branches):
            self.run("git", "switch", "-qc", branch, "main")
            (self.path / ("bad" if n in self.bad else branch)).write_text(branch)
            self.run("git", "add", "-A")
            self.run("git", "commit", "-qm", f"Add {branch}")
        self.run("git", "switch", "-q", "main")

    def timed(self, *argv):
        started = time.perf_counter()
        self.run(*argv, check=not self.bad)
        return time.perf_counter() - started

    def confirm(self):
        landed = (
            self.run("git", "-C", self.folder / "remote.git", "ls-tree", "--name-only", "main")
            .stdout.decode()
            .split()
        )
        expected = {branch for n, branch in enumerate(self.branches) if n not in self.bad}
        assert {name for name in landed if name.startswith(("change-", "bad"))} == expected


@contextmanager
def project(branches, bad=()):
    with tempfile.TemporaryDirectory() as folder:
        yield Project(Path(folder), branches, bad)


def govern(project, check, reviewer, jobs=1):
    policy = f"[checks]\ntest = '''{check} '''\n[roles.reviewer]\ncommand = '''{reviewer} '''\n"
    (project.path / "gatepost.toml").write_text(
        f'{policy}[land]\nremote = "origin"\njobs = {jobs}\n'
    )
    project.run(GATEPOST, "init", "--target", "main")


def gatepost(branches, check="true", reviewer=PASS, jobs=1, bad=()):
    """Seconds for the whole command, and the number of reviews that were started."""
    with project(branches, bad) as it, tempfile.NamedTemporaryFile() as reviews:
        govern(it, check, f"echo >> {reviews.name}; {reviewer}", jobs)
        it.publish_and_branch()
        seconds = it.timed(GATEPOST, "land", *it.branches)
        it.confirm()
        return seconds, os.path.getsize(reviews.name)


def mergetrain(branches, check="true"):
    """Seconds for its daemon, which lands one branch a pass, and for the enqueuing before it."""
    program = PEER / "bin/mergetrain"
    if not program.exists():
        subprocess.run([sys.executable, "-m", "venv", PEER], check=True)
        subprocess.run([PEER / "bin/pip", "install", "--quiet", "mergetrain==3.7.1"], check=True)
    with project(branches) as it:
        gates = f"gates:\n  - name: test\n    run: '{check}'\n"
        config = f"version: 2\nproject:\n  name: bench\nqueue:\n  processing: ordered\n{gates}"
        (it.path / ".mergetrain.yaml").write_text(config)
        (it.path / ".gitignore").write_text(".mergetrain/\n")
        it.publish_and_branch()
        enqueuing = 0
        for branch in it.branches:
            it.run("git", "worktree", "add", "-q", it.folder / branch, branch)
            enqueuing += it.timed(
                program,
                "enqueue",
                "--auto",
                "--task",
                branch,
                "--branch",
                branch,
                "--worktree",
                it.folder / branch,
            )
        seconds = sum(it.timed(program, "daemon", "--once") for _ in it.branches)
        it.confirm()
        return seconds, enqueuing


def instant():
    for branches, target in ((1, "0.5"), (8, "0.2")):
        runs = [(gatepost(branches)[0], *mergetrain(branches)) for _ in range(5)]
        ours, theirs, enqueuing = map(statistics.median, zip(*runs, strict=True))
        print(
            f"land {branches}, instant gates: {ours:.2f} s; mergetrain {theirs:.2f} s, and "
            f"{enqueuing:.2f} s to enqueue"
        )
        print(
            f"  ratio {ours / theirs:.2f}, or {ours / (theirs + enqueuing):.2f} counting "
            f"both (target {target})"
        )


def waiting():
    ours, _ = gatepost(8, "sleep 2", f"sleep 2; {PASS}", jobs=8)
    theirs, _ = mergetrain(8, "sleep 4")
    print(
        f"land 8, 2 s for each gate: {ours:.1f} s; mergetrain {theirs:.1f} s; ratio "
        f"{ours / theirs:.2f} (target 0.2)"
    )


def bad():
    for share in (0.1, 0.3):
        spoilt = set(random.Random(1).sample(range(40), int(40 * share)))
        rejecting = (
            f"""sleep 0.5; if [ -e bad ]; then echo '{{"verdict": "fail"}}'; else {PASS}; fi"""
        )
        for finder, check, due in (
            ("check", "test ! -e bad", 40 - len(spoilt)),
            ("reviewer", "true", 40),
        ):
            seconds, reviews = gatepost(40, f"sleep 0.5; {check}", rejecting, jobs=8, bad=spoilt)
            print(
                f"land 40, {share:.0%} bad, found by the {finder}: {seconds:.1f} s "
                f"({seconds / 40:.2f} of one after another), {reviews - due} reviews wasted"
            )


def many():
    few, lots = gatepost(50)[0], gatepost(200)[0]
    print(
        f"land 50: {few:.1f} s; land 200: {lots:.1f} s; time for each grows "
        f"{lots / few / 4:.2f} times (linear is 1)"
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or ["instant", "waiting", "bad", "many"]:
        globals()[name]()
