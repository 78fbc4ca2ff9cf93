"""A governed repository and a user's ledger after some time of use, in a scratch HOME."""

import os
import random
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, replace

from gatepost import operations
from gatepost.app.goals import goals
from gatepost.app.work import checkout
from gatepost.core.agent import Usage
from gatepost.core.calls.action import Action, Tool
from gatepost.core.goals.goal import Goal, LandingOutcome, LandingResult, Step
from gatepost.core.goals.history import Entered, HistoryEntry, Published, Reported, Requested
from gatepost.hosts import daemon
from gatepost.hosts.registry import HOSTS
from gatepost.landing.attest.keys import KEYS_FILE, PublicKey, SigningKey
from gatepost.landing.attest.log import LOG, SUFFIX
from gatepost.landing.attest.signing import sign
from gatepost.landing.attest.statement import AttestedCheck, Landing
from gatepost.ledger.clone.goals import Row
from gatepost.ledger.user import decisions
from gatepost.ledger.user.database import UserLedger
from gatepost.ledger.user.sessions import Counts, Session
from gatepost.surfaces.calls import arguments_for
from tests.support.repo import Repo

WEEK = 7 * 86400
COMMANDS = (
    "git status",
    "pytest -q tests/test_{}.py",
    "cat src/module_{}.py",
    "rg name_{} src",
    "npm run build",
)
RETIRED = PublicKey(os.urandom(32))  # trusted beside this machine's own
OPERATIONS = {operation.name: operation for operation in operations.everything()}


class Size(Struct, frozen=True):
    files: int = 1000
    commits: int = 300
    goals: int = 300  # each with eight entries of history, or nine
    sessions: int = 50
    decisions: int = 10_000
    works: int = 50
    checkpoints: int = 300
    memories: int = 30
    plans: int = 3

    def times(self, factor):
        return Size(*(count * factor for count in astuple(self)))

    def __str__(self):
        return ", ".join(f"{getattr(self, field):,} {field}" for field in self.__struct_fields__)


@contextmanager
def scratch_home():
    """With an emptied environment, and no host on PATH."""
    path = [
        folder
        for folder in os.get_exec_path()
        if not any(shutil.which(host, path=folder) for host in HOSTS)
    ]
    with tempfile.TemporaryDirectory() as home:
        env = {"HOME": os.path.realpath(home), "PATH": os.pathsep.join(path), "LANG": "C.UTF-8"}
        with patch.dict(os.environ, env, clear=True, GIT_CONFIG_NOSYSTEM="1"):
            try:
                yield
            finally:
                daemon.stop(env)


def source_file(number):
    return f"src/p{number // 500}/m{number // 25}/module_{number}.py"


def source(number, functions=40):
    return "".join(f"def f{number}_{n}(x):\n    return x + {n}\n" for n in range(functions))


def commit(branch, files, start=""):
    """In the language of git fast-import."""
    head = (
        f"commit refs/heads/{branch}\ncommitter Bench <bench@example.com> {time.time():.0f} "
        "+0000\ndata 6\nChange\n"
    )
    changes = (f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items())
    return "".join([head, start and f"from {start}\n", *changes]).encode()


def fast_import(folder, commands):
    subprocess.run(
        ["git", "fast-import", "--quiet"], cwd=folder, input=b"".join(commands), check=True
    )


def attest(git_dir, key, count):
    """Gives each of the latest commits a signed statement, as if it had landed."""
    log = subprocess.check_output(
        ["git", "log", "--format=%P %H %T", f"-{count}", "main"], cwd=git_dir, text=True
    )
    facts = {
        "policy": "0" * 64,
        "checks": (AttestedCheck("test", "1" * 64, True),),
        "reviewer": "command",
    }
    header = f"commit {LOG}\ncommitter Gatepost <gatepost@localhost> 0 +0000\ndata 0\n"
    start = f"{header}M 100644 inline statement{SUFFIX}\n".encode()
    commits = []
    for base, name, tree in map(str.split, log.splitlines()):
        landing = Landing(target="main", base=base, commit=name, tree=tree, verdict="pass", **facts)
        envelope = sign(landing, key)
        commits.append(b"%bdata %d\n%b" % (start, len(envelope), envelope))
    fast_import(git_dir, commits)


class World:
    """The repository is on a branch of its own, as when someone is at work in it."""

    def __init__(self, size, policy):
        random.seed(1)
        self.size = size
        self.repo = Repo.create(Path.home() / "project")
        self._fill_repository(policy)
        self._fill_goals()
        self._fill_sessions()
        self._fill_decisions()
        self._fill_work()

    def call(self, name, /, **given):
        operation = OPERATIONS[name]
        return operation.call(self.repo.app(), arguments_for(operation, given, strict=False))

    def branch(self, files=None):
        """A new one, one commit ahead of the target."""
        name = f"change-{random.getrandbits(32):x}"
        fast_import(
            self.repo.path,
            [commit(name, files or {f"src/{name}.py": source(0)}, "refs/heads/main^0")],
        )
        return name

    def _fill_repository(self, policy):
        size, key = self.size, SigningKey(self.repo.app().places)
        memories = "".join(
            f"- Service {n} is restarted after its schema changes\n" for n in range(size.memories)
        )
        keys = f"{key.public.line}\n{RETIRED.line}\n"
        first = {"gatepost.toml": policy, KEYS_FILE: keys, ".gatepost/memory.md": memories}
        first |= {source_file(n): source(n) for n in range(size.files)}
        later = (
            {source_file(random.randrange(size.files)): source(size.files + n)}
            for n in range(size.commits)
        )
        fast_import(
            self.repo.path,
            [
                commit("main", first, "refs/heads/main^0"),
                *(commit("main", change) for change in later),
            ],
        )
        attest(self.repo.path / ".git", key, size.commits)
        self.repo.git("checkout", "--quiet", "--force", "-b", "feature")
        self.call("init", target="main")

    def _fill_goals(self):
        made, rows, landed = [], [], LandingResult(LandingOutcome.EXACT, "a" * 40, "b" * 40)
        report = Reported("implementer", "command", "Did it. " * 50, Usage(60, 20_000, 0.1))
        for number in range(1, self.size.goals + 1):
            step = random.choices((Step.DONE, Step.BACKLOG, Step.CANCELLED), (8, 1, 1))[0]
            request, result = f"Change {number}. " * 20, landed if step is Step.DONE else None
            made.append(
                Goal(number=number, step=step, request=request, target="main", result=result)
            )
            facts = [Requested(1, request), *map(Entered, list(Step)[1:6]), report, report]
            for offset, fact in enumerate([*facts, Published(landed)] if result else facts):
                at = _moment(number / self.size.goals) - 600 + 60 * offset
                rows.append(Row(HistoryEntry(len(rows) + 1, number, 1, at, fact), None))
        goals(self.repo.app()).restore(made, rows)

    def _fill_sessions(self):
        """The last tenth are live."""
        size, directory = self.size, str(self.repo.path)
        with UserLedger(self.repo.app().places) as ledger, ledger.database.transaction():
            for n in range(size.sessions):
                ended, counts = n < 0.9 * size.sessions, Counts(size.decisions // size.sessions)
                seen = _moment(n / size.sessions) if ended else time.time()
                session = Session(
                    id=f"s{n:04}", host="claude", directory=directory, seen=seen, ended=ended
                )
                ledger.sessions.update(replace(session, counts=counts), lambda same: same)

    def _fill_decisions(self):
        size, directory, places = self.size, str(self.repo.path), self.repo.app().places
        same = {
            "host": "claude",
            "directory": directory,
            "mode": "auto",
            "stage": "routine",
            "rule": "",
            "reason": "",
        }
        insert = "INSERT INTO decisions (at, session, ruling, entry) VALUES (?, ?, ?, ?)"
        with UserLedger(places) as ledger, ledger.database.transaction():
            for n in range(size.decisions):
                subject = random.choice(COMMANDS).format(n % 5000) if n else "terraform plan"
                at, session = (
                    _moment(n / size.decisions),
                    f"s{n * size.sessions // size.decisions:04}",
                )
                ruling = "allow" if n % 100 else "deny"
                action = Action(tool=Tool.SHELL, name="Bash", cwd=directory, command=subject)
                it = decisions.LoggedDecision(
                    at=at, session=session, subject=subject, ruling=ruling, action=action, **same
                )
                ledger.database.execute(insert, [at, session, ruling, msgspec.json.encode(it)])
        started = time.process_time()
        self.call("verdicts search", words="terraform")
        self.indexing_seconds = time.process_time() - started

    def _fill_work(self):
        """Copies of one ended work, of one that waits with a plan, and of one edit's checkpoint."""
        ended = self.call("work open", title="Tidy a module").id
        self.call("work abandon")
        planned = self.call(
            "work plan", text="# Split a module\n\n" + "- Move one function.\n" * 40
        ).work
        with checkout(self.repo.app()) as here:
            before = here.snapshots.take()
            self.repo.commit({source_file(0): source(-1)})
            after = here.snapshots.take()
            with here.ledger.database.transaction():
                for id, copies in ((planned, self.size.plans - 1), (ended, self.size.works)):
                    for _ in range(copies):
                        here.ledger.save(
                            replace(here.ledger.work(id), id=here.ledger.new_id()),
                            "person",
                            "opened",
                        )
                for _ in range(self.size.checkpoints):
                    here.checkpoints.record(
                        before, after, session="s0000", work=ended, call="Edit a module"
                    )


def _moment(share):
    return time.time() - WEEK * (1 - share)
