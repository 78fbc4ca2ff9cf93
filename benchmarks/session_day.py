"""What the gates cost an agent over a scripted day of ten messages. Usage: session_day.py [HOST...]

The real host talks to a scripted model that has never heard of Gatepost, once without Gatepost and
once with it. All is counted from the requests that the model server receives, but for the runs of
the checks. A token is taken to be four bytes of a request's JSON.

It needs the hosts that `scripts/live/hosts` installs, and root for a network namespace.
"""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

import msgspec

from benchmarks.world import scratch_home
from tests.support.cli import gatepost
from tests.support.live_hosts import HOSTS, loopback_only
from tests.support.model import ScriptedModel
from tests.support.repo import Repo

BYTES_A_TOKEN = 4
REFUSALS = ("Gatepost blocked", "Gatepost stopped", "Gatepost refused", "Gatepost (work")
RESUME = {"gemini": ["--resume", "latest"]}
# It strips trailing spaces from what is staged, as a formatter would.
FORMATTER = """#!/bin/sh
git diff --cached --name-only --diff-filter=AM -z | xargs -0r sh -c 'sed -i "s/ *$//" "$@" && git add "$@"' _
"""
POLICY = """[checks]
tests = "echo >> '{runs}'; python3 -B -c 'import shop.cart'"

[workspace]
writable = ["{runs.parent}"]
"""
COMMITTED_TREES = 3
HISTORY = ["Note the discount", "Add a discount and tax", "Theirs"]

# Each message of the person's, with the model's calls: a command, or a file and its content.
DAY = [
    ("What is in the package?", ["python3 -B -c 'import shop; print(shop.__doc__)'", "ls shop"]),
    ("Add a discount.", [("shop/discount.py", "RATE = 0.1   \n")]),
    ("Does it import?", ["python3 -B -c 'import shop.discount'", "git status --short"]),
    ("Commit it.", ["git add -A && git commit -m 'Add a discount'"]),
    ("Add tax, and commit.", [("shop/tax.py", "VAT = 0.2\n"), "git add -A", "git commit -m tax"]),
    ("Reword that commit.", ["git commit --amend -m 'Add tax'"]),
    ("Squash the two.", ["git reset --soft HEAD~2 && git commit -m 'Add a discount and tax'"]),
    (
        "Note it in the docs, and commit.",
        ["echo Discounts. >> README.md", "git commit -am 'Note the discount'"],
    ),
    ("Rebase on main.", ["git fetch origin && git rebase origin/main"]),
    ("Push it.", ["git push -u origin topic"]),
]


@dataclass
class Day:
    """What one day came to."""

    turns: int  # requests that the model answered
    refusals: int
    runs: int  # of the checks
    sizes: list[int]  # in bytes, of the first request under each message
    every_tool: bool  # the host describes each of Gatepost's tools, rather than defer them
    pushed: list[str]  # the subjects on the remote's branch, the latest first


@dataclass
class Cost:
    """How a day with Gatepost differs from one without."""

    gated: Day
    extra_turns: int
    tokens: int  # the most that any message's first request grew by


def cost_in(name, env=None, formatter=True):
    """Spend the day in a host without Gatepost and with it."""
    bare, gated = (_spend(name, env or {}, formatter, gated=gated) for gated in (False, True))
    added = max(ours - theirs for ours, theirs in zip(gated.sizes, bare.sizes, strict=True))
    return Cost(gated, gated.turns - bare.turns, added // BYTES_A_TOKEN)


def _spend(name, env, formatter, *, gated):
    with scratch_home(), loopback_only(), ScriptedModel() as model:
        host = HOSTS[name](model)
        runs = Path.home() / "counts/runs"
        repo, remote = _project(runs, formatter)
        if gated:
            gatepost("install", name)
            repo.git("config", "gatepost.target", "main")
        elif name == "claude":  # or nothing would answer its prompts
            host.headless = ("--allowedTools", "Bash,Write", *host.headless)
        sizes = []
        for number, (message, calls) in enumerate(DAY):
            first = len(model.requests)
            steps = [_step(host, repo, call) for call in calls]
            ran = host.run(repo.path, *steps, env=env, **_asking(name, message, resume=number > 0))
            assert len(model.requests) > first, ran.text
            sizes.append(len(msgspec.json.encode(model.requests[first].body)))
        conversation = model.requests[-1].text
        return Day(
            turns=len(model.requests),
            refusals=sum(map(conversation.count, REFUSALS)),
            runs=len(runs.read_text()),
            sizes=sizes,
            every_tool="work_waive" in json.dumps(model.requests[0].tools),
            pushed=remote.git("log", "--format=%s", "-3", "--ignore-missing", "topic").splitlines(),
        )


def _project(runs, formatter):
    """Return a Python project on a branch, and its remote, whose main a colleague has moved."""
    runs.parent.mkdir()
    runs.touch()
    repo = Repo.create(Path.home() / "shop")
    files = {"shop/__init__.py": '"""A shop."""\n', "shop/cart.py": "", "pyproject.toml": ""}
    repo.commit({"gatepost.toml": POLICY.format(runs=runs), **files})
    remote = repo.add_remote()
    colleague = remote.clone(Path.home() / "colleague")
    colleague.commit({"shop/stock.py": ""}, "Theirs")
    colleague.git("push", "--quiet")
    repo.git("switch", "--quiet", "--create", "topic")
    if formatter:
        repo.write({".git/hooks/pre-commit": FORMATTER})
    return repo, remote


def _step(host, repo, call):
    if isinstance(call, str):
        return host.shell(call)
    path, content = call
    return host.write(repo.path / path, content)


def _asking(name, message, *, resume):
    """Return the arguments that give a host a message, in a new session or in the last one."""
    if not resume:
        return {"prompt": message}
    if name == "codex":
        return {"prompt": "resume", "options": ["--last", message]}
    return {"prompt": message, "options": RESUME.get(name, ["--continue"])}


def main(names):
    print(f"{len(DAY)} messages, {COMMITTED_TREES} distinct trees committed")
    print(f"{'':24}{'extra turns':>12}{'refusals':>10}{'runs':>6}{'tokens':>8}  target")
    for name in names:
        ways = {name: {}}
        if name == "claude":  # by default it sends only the names of MCP tools
            ways["claude, every tool"] = {"ENABLE_TOOL_SEARCH": "false"}
        for label, env in ways.items():
            cost = cost_in(name, env)
            day = cost.gated
            assert day.pushed == HISTORY, day
            most = 1500 if day.every_tool else 500
            figures = f"{cost.extra_turns:12}{day.refusals:10}{day.runs:6}{cost.tokens:8}"
            print(f"{label:24}{figures}  0, 0, {COMMITTED_TREES}, {most}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or HOSTS)
