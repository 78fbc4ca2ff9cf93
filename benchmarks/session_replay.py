"""How often the work gate stops the calls of real sessions. Usage: session_replay.py CALLS [OPEN]

CALLS is a file of JSON lines, one for each tool call in Claude Code's form, in order:

    session     the session's id
    mirror      the git directory of its repository
    commit      a commit to check out
    branch      the branch that it was on, or null
    cwd, tool, input    as in the hook's payload, with the project at /repo

Transcripts are other people's words, so none ships with Gatepost. Each session is replayed in an
initialised clone, with `[work] open` set to OPEN. No command is run, so git's hook and the checks
are not reached. A new file is really written, and the person says yes to every dialog.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import closing
from itertools import groupby
from pathlib import Path

from benchmarks.world import scratch_home
from gatepost.app.session import sessions
from gatepost.core.calls.event import Ruling
from gatepost.core.calls.origin import Origin
from gatepost.hosts.registry import HOSTS

HOST = HOSTS["claude"]
PLACES = re.compile(r"(?<![\w./~-])(/repo|/home/user)(?![\w-])")
BY_THE_WORK_GATE = re.compile(r"\(work-gate: ([\w-]+)\)")


def check_out(root, first, opening):
    """Make an initialised clone of a session's repository, with a remote's branch as its target."""

    def git(*words):
        subprocess.run(["git", *words], cwd=root, capture_output=True)

    (root / ".git/gatepost").mkdir(parents=True)
    git("init", "--quiet", "--initial-branch=main")
    (root / ".git/objects/info/alternates").write_text(f"{first['mirror']}/objects\n")
    git("remote", "add", "origin", "https://example.com/project.git")
    branch = first["branch"] if first["branch"] not in (None, "", "HEAD") else "main"
    for ref in ("refs/heads/main", "refs/remotes/origin/main", f"refs/heads/{branch}"):
        git("update-ref", ref, first["commit"])
    git("symbolic-ref", "HEAD", f"refs/heads/{branch}")
    git("read-tree", "HEAD")
    git("checkout-index", "--all", "--force", "--index")
    # A mirror may lack its largest files, whose absence is no change of the person's.
    missing = subprocess.run(["git", "ls-files", "-z", "--deleted"], cwd=root, capture_output=True)
    skip = ["git", "update-index", "-z", "--skip-worktree", "--stdin"]
    subprocess.run(skip, cwd=root, input=missing.stdout, check=True)
    git("config", "gatepost.target", "main")
    policy = f'[checks]\nok = "true"\n[land]\nremote = "origin"\n[work]\nopen = "{opening}"\n'
    (root / ".git/gatepost/config.toml").write_text(policy)


def replay(calls, root, gates):
    """Yield how the work gate stopped each call, or an empty string."""
    places = {"/repo": str(root), "/home/user": str(Path.home())}

    def tell(name, **fields):
        payload = {"hook_event_name": name, "session_id": calls[0]["session"], "cwd": str(root)}
        text = PLACES.sub(lambda match: places[match[0]], json.dumps(payload | fields))
        event = HOST.event(HOST.payload(text.encode(), Origin()), Origin())
        return event, gates.evaluate(event, Origin())

    tell("SessionStart", source="startup")
    tell("UserPromptSubmit", prompt="Go on.")
    for number, call in enumerate(calls):
        fields = {"tool_name": call["tool"], "tool_input": call["input"], "cwd": call["cwd"]}
        event, reply = tell("PreToolUse", tool_use_id=str(number), **fields)
        yield stop_in(reply)
        if reply.ruling is not Ruling.DENY:
            if call["tool"] == "Write":
                write_if_new(root, event.action)
            tell("PostToolUse", tool_use_id=str(number), tool_response={}, **fields)
    yield "sent back" if tell("Stop")[1].ruling is Ruling.DENY else ""
    tell("SessionEnd")


def stop_in(reply):
    if "(fault" in reply.reason:
        return "fault"
    rule = BY_THE_WORK_GATE.search(reply.reason)
    return f"{reply.ruling}: {rule[1]}" if rule else ""


def write_if_new(root, action):
    file = Path(os.path.realpath(Path(action.cwd, *action.paths)))
    if file.is_relative_to(root) and not os.path.lexists(file):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(action.content, errors="replace")


def main(file, opening="implicit"):
    rows = [json.loads(line) for line in Path(file).read_text().splitlines()]
    stops = Counter()
    count = 0
    for count, (_, calls) in enumerate(groupby(rows, lambda row: row["session"]), 1):
        with scratch_home(), closing(sessions(dict(os.environ))) as gates:
            root = Path.home() / f"project-{count}"
            calls = list(calls)
            check_out(root, calls[0], opening)
            stops.update(filter(None, replay(calls, root, gates)))
            shutil.rmtree(root, ignore_errors=True)
    print(f"{len(rows):,} calls in {count} sessions, {stops.total()} stopped by the work gate")
    for stop, times in stops.most_common():
        print(f"{times:6}  {stop}")


if __name__ == "__main__":
    main(*sys.argv[1:])
