"""Lands the commits of a real project again, and prints the facts about each one's tests.

Usage: suite_facts.py REPOSITORY REVISION COUNT CHECK [PATH...]

It takes the last COUNT commits of REVISION's first-parent history that touch the paths. Whether a
fact is true is for the reader to judge, beside the commit's diff. The check may read the folder
that the variable DEPENDENCIES names.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from gatepost.app import App
from gatepost.app.goals import goals
from gatepost.core.goals.history import Observed
from gatepost.core.suite import fact_lines
from gatepost.operations.landing.land import land


def replay(folder: Path, source: str, revision: str, count: str, check: str, *paths: str) -> None:
    clone = folder / "clone"
    env = {"HOME": str(folder), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}

    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", *arguments], cwd=clone, env=env, text=True).strip()

    subprocess.run(["git", "clone", "--quiet", "--no-checkout", source, clone], check=True)
    commits = git(
        "rev-list", "--first-parent", "--min-parents=1", f"-{count}", revision, "--", *paths
    ).split()
    git("config", "user.name", "Replay")
    git("config", "user.email", "replay@localhost")
    git("config", "gatepost.target", "replayed")
    (clone / ".git/gatepost").mkdir()
    policy = f"[checks]\ntest = {json.dumps(check)}\n[roles.reviewer]\nnone = true\n"
    if "DEPENDENCIES" in os.environ:
        policy += f"[workspace]\nreadable = [{json.dumps(os.environ['DEPENDENCIES'])}]\n"
    (clone / ".git/gatepost/config.toml").write_text(policy)
    for commit in commits:
        branch = f"change-{commit[:7]}"
        git("branch", "--force", "replayed", f"{commit}^")
        git(
            "branch",
            branch,
            git("commit-tree", "-p", "replayed", "-m", branch, f"{commit}^{{tree}}"),
        )
        app = App(clone, env)
        (status,) = land(app, (branch,)).goals
        ledger = goals(app)
        print(commit[:7], status.problem.code if status.problem else status.step, flush=True)
        if status.problem:
            print("   ", status.problem.message.splitlines()[0], flush=True)
        for entry in ledger.history(ledger.named(status.id).number):
            if isinstance(entry.fact, Observed):
                for line in fact_lines(entry.fact.facts) or ["No fact holds."]:
                    print("   ", line, flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        replay(Path(scratch), *sys.argv[1:])
