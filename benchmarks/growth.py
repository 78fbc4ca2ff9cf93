"""Measures what grows with use: a check's output, worktrees, and large files.

Usage: python -m benchmarks.growth [output] [worktrees] [database] [memory]

Times are processor times, so a busy machine changes them little. The part `memory` needs 6 GB of
disk.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.snapshot import PROGRAM, Session, make_repository, run

MB = 1_000_000
GB = 1_000 * MB
WORKTREES = (1, 16, 100)
LOUD_COMMANDS = {
    "lines": f"yes 'tests/test_a.py::test_b PASSED [ 42%]' | head -c {GB}",
    "one endless line": f"head -c {GB} /dev/zero | tr '\\0' x",
    "secrets": f"yes 'password=not-a-real-one' | head -c {GB}",
}


def daemon(root):
    return psutil.Process(json.loads(run(PROGRAM, "daemon", "status", "--json", cwd=root))["pid"])


def seconds_with_children(process):
    return sum(process.cpu_times()[:4])


def own_seconds(*argv, cwd):
    """Returns the processor time of a command, without that of the programs which it starts."""
    with subprocess.Popen(
        argv, cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as child:
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        times = psutil.Process(child.pid).cpu_times()
    assert child.returncode == 0, f"{argv} failed"
    return times.user + times.system


def output(scratch):
    """A whole landing whose set-up, check or reviewer prints 1 GB."""
    for number, (kind, loud) in enumerate(LOUD_COMMANDS.items()):
        for place in ("setup", "check", "reviewer"):
            commands = {"setup": "true", "check": "true", "reviewer": "true", place: loud}
            reviewer = commands["reviewer"] + """; echo; echo '{"verdict": "pass"}'"""
            root = scratch / f"loud-{number}-{place}"
            make_repository(root, 100)
            (root / ".git/gatepost/config.toml").write_text(
                f"[workspace]\nsetup = {json.dumps(commands['setup'])}\n"
                f"[checks]\ntest = {json.dumps(commands['check'])}\n"
                f"[roles.reviewer]\ncommand = {json.dumps(reviewer)}\n"
            )
            (root / "new.txt").write_text("new\n")
            run("git", "add", "new.txt", cwd=root)
            run("git", "commit", "--quiet", "--message=Add a file", cwd=root)
            landing = own_seconds(PROGRAM, "land", cwd=root)
            print(f"1 GB from the {place}, {kind}: {landing:.1f} s (target 5)")


def worktrees(scratch):
    """Sessions take turns at one edit each, in worktrees of 1,000 files."""
    root = scratch / "worktrees"
    make_repository(root, 1000)
    sessions = []
    for count in WORKTREES:
        while len(sessions) < count:
            name = f"worktree-{len(sessions)}"
            run("git", "worktree", "add", "--quiet", "-b", name, scratch / name, cwd=root)
            sessions.append(Session(scratch / name, name))
            sessions[-1].open_work()
            sessions[-1].edit()
        process = daemon(root)
        turns = sessions * max(1, 100 // count)
        before = seconds_with_children(process)
        for session in turns:
            session.edit()
        cost = (seconds_with_children(process) - before) / len(turns) * 1000
        held = f"{process.memory_info().rss / MB:.0f} MB and {process.num_fds()} descriptors"
        print(f"{count} worktrees: {cost:.1f} ms an edit in the daemon, which holds {held}")


def database(scratch):
    """Something other than the agent changes 100 bytes of an untracked file before each edit."""
    root = scratch / "database"
    make_repository(root, 1000)
    write_random(root / "dev.sqlite", 20 * MB)
    session = Session(root, "database")
    session.open_work()
    before = size_of(root / ".git")
    for _ in range(10):
        with open(root / "dev.sqlite", "r+b") as file:
            file.write(os.urandom(100))
        session.edit()
    print(
        "ten edits beside a changing 20 MB database: "
        f"{(size_of(root / '.git') - before) / MB:.1f} MB stored"
    )


def memory(scratch):
    """A call makes a file of 1 GB, which is then verified and committed."""
    root = scratch / "memory"
    make_repository(root, 1000)
    (root / ".git/info/attributes").write_text("* text=auto\n")
    session = Session(root, "memory")
    session.open_work()
    call = {
        "tool_name": "Bash",
        "tool_input": {"command": "cp p0/m0/f0.py large.bin"},
        "tool_use_id": "large",
    }
    with peak_reported("the hooks around the call", root):
        session.send("PreToolUse", **call)
        write_random(root / "large.bin", GB)
        session.send("PostToolUse", **call, tool_response={})
    (root / "unrelated.txt").write_text("so that the checks need a clean checkout\n")
    with peak_reported("verifying in a clean checkout", root):
        run(PROGRAM, "work", "verify", cwd=root)
    run("git", "-c", "core.compression=0", "add", "large.bin", cwd=root)
    call = {
        "tool_name": "Bash",
        "tool_input": {"command": "git commit -m 'Add a file'"},
        "tool_use_id": "commit",
    }
    with peak_reported("the commit and its guards", root, but_for=["git", "commit"]):
        reply = session.send("PreToolUse", **call)
        assert reply.get("permissionDecision") == "allow", reply
        as_agent = {**os.environ, "CLAUDE_CODE_SESSION_ID": session.name, "CLAUDECODE": "1"}
        subprocess.run(
            ["git", "commit", "--quiet", "--message=Add a file"], cwd=root, env=as_agent, check=True
        )
        session.send("PostToolUse", **call, tool_response={})


@contextmanager
def peak_reported(what, root, but_for=()):
    """Print the largest process below this one or the daemon, which are looked at twenty times a second."""
    parents, done, peaks = (psutil.Process(), daemon(root)), threading.Event(), [(0, "")]

    def look():
        while not done.wait(0.05):
            for process in [
                parents[1],
                *parents[0].children(recursive=True),
                *parents[1].children(recursive=True),
            ]:
                with suppress(psutil.Error):
                    words = process.cmdline()
                    if words[:2] != but_for:
                        peaks.append((process.memory_info().rss, " ".join(words)[-70:]))

    looking = threading.Thread(target=look)
    looking.start()
    try:
        yield
    finally:
        done.set()
        looking.join()
    assert parents[1].is_running(), "the daemon was replaced"
    size, command = max(peaks)
    print(f"a 1 GB file, {what}: {size / MB:.0f} MB (target 150), in ...{command}")


def write_random(path, size):
    with open(path, "wb") as file:
        for _ in range(size // MB):
            file.write(os.urandom(MB))


def size_of(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def main(scratch, names):
    path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(HOME=str(scratch / "home"), PATH=path, GIT_CONFIG_NOSYSTEM="1")
    Path.home().mkdir()
    (Path.home() / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.com\n")
    run(PROGRAM, "install", "claude", cwd=scratch)
    try:
        for part in (output, worktrees, database, memory):
            if not names or part.__name__ in names:
                part(scratch)
    finally:
        run(PROGRAM, "daemon", "stop", cwd=scratch)


if __name__ == "__main__":
    # Not in the temporary directory, all of which counts as scratch space.
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder:
        main(Path(folder).resolve(), sys.argv[1:])
