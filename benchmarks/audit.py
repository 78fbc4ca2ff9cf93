"""Audits a fresh clone in which each commit has a statement of its own. Usage: audit.py [COMMITS]"""

import hashlib
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gatepost.landing.attest import Checked, Landing, ref_name, sign
from gatepost.landing.attest.keys import KEYS_FILE, SigningKey
from gatepost.places import Places

TARGET_SECONDS_EACH = 5 / 10_000


def timed(*argv, cwd, stdin=None):
    started = time.perf_counter()
    done = subprocess.run(argv, cwd=cwd, input=stdin, stdout=subprocess.PIPE, check=True)
    return time.perf_counter() - started, done.stdout.decode()


def commit(path, content):
    head = "commit refs/heads/main\ncommitter Bench <bench@example.com> 0 +0000\ndata 6\nChange\n"
    return f"{head}M 644 inline {path}\ndata {len(content)}\n{content}\n"


def build(origin, count):
    key = SigningKey(Places.of(os.environ))
    timed("git", "init", "--quiet", "--bare", "--initial-branch=main", origin, cwd=origin.parent)
    changes = [commit(KEYS_FILE, key.public.line), *(commit(f"src/{n % 100}.py", str(n)) for n in range(count))]
    timed("git", "fast-import", "--quiet", cwd=origin, stdin="".join(changes).encode())
    blobs, refs = [], []
    for line in timed("git", "log", "--format=%P %H %T", f"-{count}", cwd=origin)[1].splitlines():
        base, name, tree = line.split()
        facts = {"policy": "0" * 64, "checks": (Checked("test", "1" * 64, True),), "reviewer": "command"}
        landing = Landing(target="main", base=base, commit=name, tree=tree, verdict="pass", **facts)
        envelope = sign(landing, key)
        blob = hashlib.sha1(b"blob %d\0%b" % (len(envelope), envelope)).hexdigest()
        blobs.append(b"blob\ndata %d\n%b" % (len(envelope), envelope))
        refs.append(f"{blob} {ref_name(landing, blob)}\n")
    timed("git", "fast-import", "--quiet", cwd=origin, stdin=b"".join(blobs))
    (origin / "packed-refs").write_text("".join(refs))


def main(count):
    with tempfile.TemporaryDirectory() as scratch:
        root, path = Path(scratch), os.environ["PATH"]
        os.environ.clear()
        os.environ.update(HOME=scratch, PATH=path)
        build(root / "origin.git", count)
        cloning, _ = timed("git", "clone", "--quiet", "--no-local", "origin.git", "clone", cwd=root)
        print(f"{count:,} commits; git clone takes {cloning:.2f} s")
        for label in ("first audit, fetching every statement", "second audit"):
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            seconds, output = timed(Path(sys.executable).with_name("gatepost"), "audit", "--json", cwd=root / "clone")
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            assert json.loads(output)["counts"] == {"governed": count}
            cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
            ratio = seconds / count / TARGET_SECONDS_EACH
            print(f"{label}: {seconds:.2f} s ({cpu:.2f} s of CPU), {ratio:.2f} of the target")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)
