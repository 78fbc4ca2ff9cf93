"""A seeded night of ordinary mishaps, with scripted agents and nobody to give a command.

Each goal has a kind, which says how its first attempt goes. Around the goals a teammate pushes,
the agents' account meets its usage limit, and one of Gatepost's processes is killed.
"""

import random
import subprocess
import time
from collections import Counter
from dataclasses import dataclass

import psutil

from gatepost.app.goals import goals
from gatepost.core.goals.goal import AUTHORING, GATES, Step
from gatepost.core.goals.history import Remedied, Reported
from gatepost.operations.landing.goal import add
from tests.support.cli import PROGRAM
from tests.support.fleet import Fleet
from tests.support.landing import PASS, toml

REPAIRS = 2
LIMIT_LASTS = 5  # seconds
HOPELESS = ("hopeless", "stubborn")  # every repair fails too; a repair changes nothing
_SMALLEST = ("lint", "review", *HOPELESS, "flaky", "race", "conflict", "conflict")

# Every agent's script starts with this. $at is a folder that all of them share.
_ACCOUNT = f"""
id=$(sed -n 's/^  "id": "\\(.*\\)",$/\\1/p' "$GATEPOST_BRIEF")
kind=$(cat "$at/kind-$id")
echo $id >> "$at/calls"
if [ $(wc -l < "$at/calls") -ge $(cat "$at/allowance") ] && mkdir "$at/limited" 2> /dev/null; then
    echo $(($(date +%s) + {LIMIT_LASTS})) > "$at/new" && mv "$at/new" "$at/reset"
fi
left=$(($(cat "$at/reset") - $(date +%s)))
if [ $left -gt 0 ]; then
    echo $id >> "$at/refused"; echo "Usage limit reached"; echo "{{\\"retry_after\\": $left}}"; exit 75
fi
"""
_IMPLEMENTER = """
grep -q '"findings"' "$GATEPOST_BRIEF" && attempt=repair || attempt=first
case $kind-$attempt in
    lint-first | stubborn-*) echo BAD > $id.txt ;;
    hopeless-*) echo BAD >> $id.txt ;;
    review-first) echo UGLY > $id.txt ;;
    flaky-*) echo FLAKY > $id.txt ;;
    conflict-*) echo fine > $id.txt; echo $id >> shared.txt ;;
    *) echo fine > $id.txt ;;
esac
"""
_RESOLVER = "sed -i '/^[<=>]\\{7\\}/d' shared.txt"
_REVIEWER = f"""
if [ $kind = race ] && mkdir "$at/raced-$id" 2> /dev/null; then
    touch "$at/push-now"; while [ -e "$at/push-now" ]; do sleep 0.05; done
fi
if grep -q UGLY $id.txt; then echo '{{"verdict": "fail", "notes": "Ugly"}}'; else {PASS}; fi
"""
_CHECK = """
if grep -s BAD g*.txt; then exit 1; fi
for file in $(grep -sl FLAKY g*.txt); do
    if mkdir "$at/flaked-$file" 2> /dev/null; then echo Timed out; exit 1; fi
done
"""


@dataclass
class Morning:
    """What there is to see once the queue is empty."""

    seconds: float
    kinds: dict  # by the goal's id, as are the next two
    steps: dict
    writings: dict  # times that the implementer answered
    remedies: Counter
    suite_runs: int
    refused_calls: int  # that met the usage limit
    teammates: set  # the commits that were pushed past Gatepost
    audit: dict  # each commit's status

    @property
    def could_land(self):
        return {name for name, kind in self.kinds.items() if kind not in HOPELESS}

    @property
    def landed(self):
        return {name for name, step in self.steps.items() if step is Step.REVIEW}

    @property
    def failed(self):
        return {name for name, step in self.steps.items() if step is Step.FAILED}

    @property
    def not_governed(self):
        return {commit for commit, status in self.audit.items() if status != "governed"}


class Night:
    """One night in a new repository. With `nodes`, a fleet works it, and FLEET_URL must be set."""

    def __init__(self, landing_repo, count, seed, nodes=()):
        self.site = landing_repo
        self.chance = random.Random(seed)
        self.kinds = {f"g{number}": kind for number, kind in enumerate(self._draw(count), 1)}
        self.teammates = set()
        files = {f"kind-{name}": kind for name, kind in self.kinds.items()}
        files |= {"allowance": self.chance.randint(count // 2, count), "reset": 0}
        for name, content in files.items():
            (landing_repo.scratch / name).write_text(f"{content}\n")
        self.fleet = self._govern(nodes)
        self.goals = goals(landing_repo.repo.app())

    def _draw(self, count):
        """Return the goals' kinds. A third of them fail their check or their review at first."""
        kinds = list(_SMALLEST) * max(1, count // 25)
        failing = sum(kind in ("lint", "review", *HOPELESS) for kind in kinds)
        kinds += self.chance.choices(("lint", "review"), k=max(0, round(count / 3) - failing))
        kinds += ["conflict"] * (count // 12)
        kinds += ["plain"] * (count - len(kinds))
        self.chance.shuffle(kinds)
        return kinds

    def _govern(self, nodes):
        at = f"at={self.site.file('')}\n"
        implementer, resolver, reviewer = (
            at + _ACCOUNT + script for script in (_IMPLEMENTER, _RESOLVER, _REVIEWER)
        )
        more = toml("on_error", repair=REPAIRS, rerun=1, rebuild=3, wait=21600)
        more += toml("roles.resolver", command=resolver)
        if nodes:
            return Fleet(self.site, nodes, implementer, at + _CHECK, reviewer, lease=10, more=more)
        more += toml("roles.implementer", command=implementer)
        self.site.govern(at + _CHECK, reviewer, more=more, remote=True)
        return None

    def run(self, patience=900):
        """Work the queue until nothing in it moves, and return what came of it."""
        app = self.site.repo.app()
        for name, kind in self.kinds.items():
            add(app, f"Write {name} ({kind})")
        count = len(self.kinds)
        pushes_at = self.chance.sample(range(1, count), count // 12)
        kill_at = self.chance.randint(count // 4, count // 2)
        started = time.monotonic()
        processes = self._start()
        while (settled := self._settled()) < count:
            assert time.monotonic() < started + patience, self.goals.counts()
            assert any(process.poll() is None for process in processes), self.goals.counts()
            self._push_during_a_review()
            if pushes_at and settled >= min(pushes_at):
                pushes_at.remove(min(pushes_at))
                self._push()
            if kill_at and settled >= kill_at:
                kill_at = 0
                self._busiest(processes).kill()
            time.sleep(0.1)
        return self._morning(time.monotonic() - started)

    def _start(self):
        """Start more than one process, so that the one that is killed needs no command either."""
        if self.fleet:
            return [self.fleet.start(name, stderr=subprocess.DEVNULL) for name in self.fleet.clones]
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        runs = [subprocess.Popen([PROGRAM, "run"], cwd=self.site.repo.path, **quiet) for _ in "ab"]
        self.site.children += runs
        return runs

    def _busiest(self, processes):
        """Return the fleet's leader, or the process with the most threads at work."""
        if self.fleet:
            leaders = [self.fleet.workers[node.name] for node in self.fleet.nodes if node.leads]
            return (leaders or processes)[0]
        return max(processes, key=lambda process: psutil.Process(process.pid).num_threads())

    def _settled(self):
        counts = self.goals.counts()
        return sum(count for step, count in counts.items() if step not in (*AUTHORING, *GATES))

    def _push_during_a_review(self):
        signal = self.site.scratch / "push-now"
        if signal.exists():
            self._push()
            signal.unlink()

    def _push(self):
        """Push a commit as a teammate would, who tries again if a landing got there first."""
        folder = self.site.scratch / f"teammate-{len(self.teammates)}"
        clone = self.site.remote.clone(folder)
        clone.commit({folder.name: ""}, "A teammate's change")
        while subprocess.run(["git", "push"], cwd=folder, capture_output=True).returncode:
            clone.git("pull", "--quiet", "--rebase")
        self.teammates.add(clone.tip("main"))

    def _morning(self, seconds):
        facts = {
            name: [entry.fact for entry in self.goals.history(self.goals.named(name).number)]
            for name in self.kinds
        }
        every = [fact for history in facts.values() for fact in history]
        stranger = self.site.remote.clone(self.site.scratch / "stranger")
        audited = stranger.gatepost("audit", "--json", code=None).json["commits"]
        return Morning(
            seconds=seconds,
            kinds=self.kinds,
            steps={name: self.goals.named(name).step for name in self.kinds},
            writings={name: sum(map(_is_writing, history)) for name, history in facts.items()},
            remedies=Counter(fact.remedy for fact in every if isinstance(fact, Remedied)),
            suite_runs=len(self.site.log("checked")),
            refused_calls=len(self.site.log("refused")),
            teammates=self.teammates,
            audit={commit["commit"]: commit["status"] for commit in audited},
        )


def _is_writing(fact):
    return isinstance(fact, Reported) and fact.role == "implementer"
