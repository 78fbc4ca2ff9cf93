"""Times the snapshots before and after one edit, through the installed hook. Usage: snapshot.py [FILES...]

The edit's two hook calls are timed whole, with the work gate on and with it off, beside one
`git status`.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

PROGRAM = str(Path(sys.executable).with_name("gatepost"))
TARGET = 1 / 5  # of one `git status`, at 100,000 files
ROUNDS = 40


def run(*argv, cwd, stdin=b""):
    return subprocess.run(argv, cwd=cwd, input=stdin, stdout=subprocess.PIPE, check=True).stdout


def milliseconds(act):
    started = time.perf_counter()
    act()
    return (time.perf_counter() - started) * 1000


def make_repository(path, files):
    def entry(name, text):
        return f"M 644 inline {name}\ndata {len(text)}\n{text}\n"

    stream = [
        "commit refs/heads/main\ncommitter Bench <bench@example.com> 0 +0000\ndata 5\nStart\n"
    ]
    stream += (
        entry(f"p{n // 2000}/m{n // 50 % 40}/f{n % 50}.py", f"x = {n}\n" * 20) for n in range(files)
    )
    run("git", "init", "--quiet", "--initial-branch=main", path, cwd=path.parent)
    run("git", "fast-import", "--quiet", cwd=path, stdin="".join(stream).encode())
    run("git", "reset", "--quiet", "--hard", cwd=path)
    run(PROGRAM, "init", "--target", "main", "--check", "true", cwd=path)
    run("git", "switch", "--quiet", "--create", "topic", cwd=path)
    # Git reads again every file that is as new as the index, which would flatter us.
    time.sleep(1.1)
    run("git", "status", cwd=path)


class Session:
    """Sends what Claude Code would, to the command that `gatepost install` wrote."""

    def __init__(self, root, name):
        self.root, self.name, self.calls = root, name, 0
        self.hooks = json.loads((Path.home() / ".claude/settings.json").read_text())["hooks"]
        self.send("SessionStart", source="startup")
        self.send("UserPromptSubmit", prompt="Change a number")

    def send(self, event, **fields):
        argv = ["/bin/sh", "-c", self.hooks[event][0]["hooks"][0]["command"]]
        payload = {
            "hook_event_name": event,
            "session_id": self.name,
            "cwd": str(self.root),
            **fields,
        }
        reply = json.loads(run(*argv, cwd=self.root, stdin=json.dumps(payload).encode()) or "{}")
        return reply.get("hookSpecificOutput", {})

    def open_work(self):
        reply = self.send(
            "PreToolUse",
            tool_name="mcp__gatepost__work_open",
            tool_input={"title": "Change a number"},
        )
        run(
            PROGRAM,
            "mcp",
            "--call",
            "work_open",
            cwd=self.root,
            stdin=json.dumps(reply["updatedInput"]).encode(),
        )

    def edit(self):
        self.calls += 1
        file, text = self.root / f"p0/m{self.calls % 20}/f0.py", f"x = '{self.name} {self.calls}'\n"
        change = {"file_path": str(file), "old_string": "x", "new_string": text}
        call = {"tool_name": "Edit", "tool_input": change, "tool_use_id": f"call-{self.calls}"}
        reply = self.send("PreToolUse", **call)
        assert reply.get("permissionDecision") == "allow", reply
        file.write_text(text)
        self.send("PostToolUse", **call, tool_response={})


def measure(scratch, files):
    root, ungated = scratch / f"repo-{files}", scratch / f"ungated-{files}"
    make_repository(root, files)
    make_repository(ungated, 1000)
    (ungated / ".git/gatepost/config.toml").write_text("[work]\nenabled = false\n")
    started = time.perf_counter()
    on = Session(root, f"on-{files}")
    on.open_work()
    on.edit()
    first = time.perf_counter() - started
    off = Session(ungated, f"off-{files}")
    acts = (
        on.edit,
        off.edit,
        lambda: run("git", "--no-optional-locks", "status", "--porcelain", cwd=root),
    )
    rounds = [[milliseconds(act) for act in acts] for _ in range(ROUNDS)]
    gated, bare, status = map(statistics.median, zip(*rounds, strict=True))
    assert json.loads(run(PROGRAM, "undo", "--json", cwd=root))["total"] == on.calls, (
        "an edit left no checkpoint"
    )
    print(
        f"{files:,} files: git status {status:.1f} ms; from the session's start to its first "
        f"edit {first:.1f} s"
    )
    print(f"  both hook calls, whole: {gated:.1f} ms, {gated / status:.2f} of git status")
    print(
        f"  the work gate's part:   {gated - bare:.1f} ms, {(gated - bare) / status:.2f} of "
        "git status"
    )


def main(scratch, sizes):
    path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(HOME=str(scratch / "home"), PATH=path, GIT_CONFIG_NOSYSTEM="1")
    Path.home().mkdir()
    run(PROGRAM, "install", "claude", cwd=scratch)
    try:
        for files in sizes:
            measure(scratch, files)
        daemon = psutil.Process(
            json.loads(run(PROGRAM, "daemon", "status", "--json", cwd=scratch))["pid"]
        )
        print(
            f"the daemon holds {daemon.memory_info().rss / 2**20:.0f} MB; the target at "
            f"100,000 files is {TARGET:.2f}"
        )
    finally:
        run(PROGRAM, "daemon", "stop", cwd=scratch)


if __name__ == "__main__":
    # Not in the temporary directory, all of which counts as scratch space.
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder:
        main(
            Path(folder).resolve(),
            [max(1000, int(word)) for word in sys.argv[1:]] or [1000, 100_000],
        )
