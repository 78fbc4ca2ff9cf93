"""Records what the installed release stores: `python -m tests.upgrade.record`, once for each release."""

import json
import os
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

from gatepost.core.calls.event import EventKind
from gatepost.remote.pairing import Address
from gatepost.remote.pairings import Pairings
from tests.support.cli import gatepost
from tests.support.coder import Coder
from tests.support.repo import Repo
from tests.upgrade.state import State

DUMMY_KEY = "01" * 32
QUESTIONS = [
    *(f"goal show g{number}" for number in (1, 2, 3, 4)),
    *("goal list", "work status", "undo", "memory", "asks", "verdicts", "sessions show one"),
    *("key", "audit main", "remote devices"),
]
POLICY = """
[checks]
test = "! grep -rn BROKEN --include=*.py ."

[workspace]
confine = false

[roles.implementer]
command = "echo 'def greet(): pass' > greeting.py; echo Added the greeting."

[roles.reviewer]
command = "echo '{\\"verdict\\": \\"pass\\", \\"notes\\": \\"Sound.\\"}'"
"""


def use_the_landing_gate(repo):
    repo.branch("good", {"good.py": "good\n"})
    repo.branch("bad", {"bad.py": "BROKEN\n"})
    repo.gatepost("land", "good")
    repo.gatepost("land", "bad", code=1)
    repo.branch("stricter", {"gatepost.toml": f"{POLICY}\n[land]\nwindow = 4\n"})
    repo.gatepost("land", "stricter", code=3)
    repo.gatepost("goal", "add", "Greet the café's guests")
    repo.gatepost("run", code=None)
    for step in ("cancelled", "backlog"):
        goal = repo.gatepost("goal", "add", f"A goal that is {step}", "--json").json["id"]
        repo.gatepost("goal", "move", goal, step)
    repo.gatepost("goal", "add", "Take leave", "--after", "g6", "--priority", "2")
    repo.gatepost("ledger", "export", "../export.jsonl")


def use_the_live_gates(repo):
    repo.git("switch", "--quiet", "--create", "topic")
    coder = Coder(repo)
    coder.open("Rename the app")
    coder.write("app.py", "two\n")
    coder.work("verify")
    coder.shell("git commit -qam 'Rename the app'")
    coder.work("complete")
    coder.request("Now the notes.")
    coder.open("Write the notes", depth="planned-change")
    coder.work("plan", text="Write the notes in one file.")
    coder.work("note", text="The café opens at nine.")
    coder.write("notes.md", "Notes\n")
    coder.work("verify")
    coder.can_ask = False
    coder.try_shell("frobnicate --all", agree=False)
    repo.gatepost("session", "send", "one", "Mind the accents.")
    coder.evaluate(EventKind.SESSION_END)
    repo.gatepost("remember", "Dates are stored in UTC.", "--accept")
    repo.gatepost("remember", "The tests need no network.")
    repo.gatepost("remember", "Prefers short messages.", "--scope", "user", "--accept")


def pair(repo):
    with Pairings(repo.app().places) as pairings:
        pairings.offer(b"secret", time.time() + 60)
        pairings.admit(b"d" * 32, "laptop", b"secret")
        pairings.pin("desk", Address("wss://relay.example.com", b"r" * 12, b"m" * 32))


def record(root):
    (root / ".local/state/gatepost").mkdir(parents=True)
    (root / ".local/state/gatepost/signing.key").write_text(f"{DUMMY_KEY}\n")
    os.environ.clear()
    os.environ.update(HOME=str(root), PATH="/usr/bin:/bin", LANG="C.UTF-8", GIT_CONFIG_NOSYSTEM="1")
    gatepost("install", "claude")
    repo = Repo.create(root / "project")
    repo.commit({"gatepost.toml": POLICY, "app.py": "one\n"})
    repo.gatepost("init")
    repo.git("add", "--all")
    repo.git("commit", "--quiet", "--message", "Set Gatepost up")
    use_the_landing_gate(repo)
    use_the_live_gates(repo)
    pair(repo)
    answers = {
        question: repo.gatepost(*question.split(), "--json", code=None).json
        for question in QUESTIONS
    }
    state = State(Path(__file__).with_name(version("gatepost")), root)
    state.folder.mkdir()
    state.write("answers.json", json.dumps(answers, indent=1))
    state.save()
    for file in state.folder.iterdir():
        file.write_text(file.read_text().replace(repo.app().clone.identity, "desk-000000"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        record(Path(folder).resolve())
