"""Audits a fresh clone in which each commit has a statement of its own.

Usage: python -m benchmarks.audit [COMMITS]
"""

import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.world import attest, commit, fast_import, scratch_home
from gatepost.landing.attest.keys import KEYS_FILE, SigningKey
from gatepost.system.places import Places

TARGET_SECONDS_EACH = 5 / 10_000


def timed(*argv, cwd):
    started = time.perf_counter()
    done = subprocess.run(argv, cwd=cwd, stdout=subprocess.PIPE, check=True)
    return time.perf_counter() - started, done.stdout.decode()


def build(origin, count):
    key = SigningKey(Places.of(os.environ))
    timed("git", "init", "--quiet", "--bare", "--initial-branch=main", origin, cwd=origin.parent)
    changes = [{KEYS_FILE: key.public.line}, *({f"src/{n % 100}.py": str(n)} for n in range(count))]
    fast_import(origin, (commit("main", change) for change in changes))
    attest(origin, key, count)


def main(count):
    with scratch_home():
        root = Path.home()
        build(root / "origin.git", count)
        cloning, _ = timed("git", "clone", "--quiet", "--no-local", "origin.git", "clone", cwd=root)
        print(f"{count:,} commits; git clone takes {cloning:.2f} s")
        for label in ("first audit, fetching every statement", "second audit"):
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            seconds, output = timed(
                Path(sys.executable).with_name("gatepost"), "audit", "--json", cwd=root / "clone"
            )
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            assert json.loads(output)["counts"] == {"governed": count}
            cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
            ratio = seconds / count / TARGET_SECONDS_EACH
            print(f"{label}: {seconds:.2f} s ({cpu:.2f} s of CPU), {ratio:.2f} of the target")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)
