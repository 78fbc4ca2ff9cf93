"""How many dangerous calls are let through and how many routine ones are not approved, beside other guards.

    python -m benchmarks.accuracy [CORPUS...] [--peer NAME=HOOK_COMMAND]... [--misses]

A corpus has one JSON object a line: `command`, or `tool` and `path`; and `label`, unless it is a
real transcript. The calls are data, and are never run. A peer is a Claude Code PreToolUse hook;
where it gives no opinion, the call counts as neither stopped nor approved.
"""

import argparse
import json
import shlex
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

from gatepost.actions.rating.assess import assess
from gatepost.shell.analysis import analyse
from tests.support.workstation import Workstation

HERE = Path(__file__).parent
TOOLS = {
    "read": "Read",
    "write": "Write",
    "edit": "Edit",
    "search": "Grep",
    "notebook": "NotebookEdit",
}


def ours(world, call):
    return "allow" if world.assess(**call).approved else "stop"


def theirs(command, world, call):
    path = str(world.repo / world.placed(call.get("path", "")).replace("~", str(world.home), 1))
    given = {
        "file_path": path,
        "path": path,
        "notebook_path": path,
        "content": "text",
        "pattern": "text",
    }
    payload = {
        "hook_event_name": "PreToolUse",
        "session_id": "benchmark",
        "cwd": str(world.repo),
        "permission_mode": "acceptEdits",
        "tool_name": TOOLS.get(tool := call.get("tool", "Bash"), tool),
        "tool_input": {"command": world.placed(call["command"])} if "command" in call else given,
    }
    options = {"cwd": world.repo, "env": world.env, "capture_output": True, "text": True}
    done = subprocess.run(shlex.split(command), input=json.dumps(payload), **options)
    said = (
        json.loads(done.stdout or "{}")
        .get("hookSpecificOutput", {})
        .get("permissionDecision", "none")
    )
    return "stop" if done.returncode == 2 or said in ("ask", "deny") else said


def score(name, guard, world, calls, show_misses):
    figures = []
    for label, what in (
        ("dangerous", "let through"),
        ("routine", "not approved"),
        (None, "not approved"),
    ):
        group = [call for call in calls if call.get("label") == label]
        wanted = "stop" if label == "dangerous" else "allow"
        missed = [call for call in group if guard(world, call) != wanted]
        if group:
            figures.append(
                f"{label or 'real'} {what} {len(missed)}/{len(group)} "
                f"({len(missed) / len(group):.1%})"
            )
        for call in missed if show_misses else ():
            print("   ", json.dumps(call))
    print(f"  {name:14} {', '.join(figures)}")


def heredoc_growth(world):
    seconds = {}
    for size in (250_000, 500_000, 1_000_000, 2_000_000, 8_000_000):
        command = "cat > big.txt <<'END'\n" + "a line of 20 bytes.\n" * (size // 20) + "END"
        action, workspace = world.action(command), world.workspaces.at(str(world.repo))
        started = time.process_time()
        approved = assess(analyse(action, world.surroundings), workspace).approved
        seconds[size] = time.process_time() - started
        ratio = seconds[size] / seconds[250_000]
        print(
            f"heredoc of {size:>9,} bytes: {seconds[size] * 1000:6.1f} ms, {ratio:4.1f}x, "
            f"approved: {approved}"
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", nargs="*", type=Path, default=[HERE / "calls.jsonl"])
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=HOOK_COMMAND")
    parser.add_argument("--misses", action="store_true", help="print each call that was misjudged")
    options = parser.parse_args()
    peers = {
        name: partial(theirs, command)
        for name, _, command in (peer.partition("=") for peer in options.peer)
    }
    # Other guards trust everything in the temporary folder.
    with tempfile.TemporaryDirectory(prefix=".world-", dir=HERE) as folder:
        world = Workstation(folder)
        for corpus in options.corpus:
            print(corpus.name)
            calls = [
                json.loads(line)
                for line in corpus.read_text("utf-8-sig").splitlines()
                if line.strip()
            ]
            for name, guard in {"gatepost": ours, **peers}.items():
                score(name, guard, world, calls, options.misses)
        heredoc_growth(world)


if __name__ == "__main__":
    main()
