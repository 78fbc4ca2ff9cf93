"""A governed repository whose checks and roles are shell snippets that a test can watch and hold."""

import json
import os
import shlex
import subprocess

import pytest

from gatepost.app.goals import goals
from gatepost.app.landing import landing_gate
from gatepost.landing.attest.keys import KEYS_FILE, machine_key
from gatepost.operations.landing.land import land
from gatepost.operations.landing.queue import run_queue
from tests.support.cli import PROGRAM, wait_for

PASS = """echo '{"verdict": "pass"}'"""
FAIL = """echo '{"verdict": "fail"}'"""


def toml(table, **values):
    return f"[{table}]\n" + "".join(
        f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in values.items()
    )


class LandingRepo:
    def __init__(self, repo, scratch):
        self.repo = repo
        self.scratch = scratch
        self.remote = None
        self.children = []
        scratch.mkdir()

    def govern(
        self,
        check="true",
        reviewer=PASS,
        *,
        more="",
        files=None,
        remote=False,
        confine=True,
        workspace=None,
        **land,
    ):
        """Each run of the check and of the reviewer logs the commit that it saw.

        With no reviewer, it is a person.
        """
        policy = toml("checks", test=f"{self.logging('checked')}; {check}") if check else ""
        if reviewer:
            keep = f'cp "$GATEPOST_BRIEF" {self.file("brief")}'
            policy += toml(
                "roles.reviewer", command=f"{self.logging('reviewed')}; {keep}; {reviewer}"
            )
        policy += toml("land", **land, **({"remote": "origin"} if remote else {}))
        workspace = {"confine": confine, **(workspace or {})}
        workspace["writable"] = [str(self.scratch), *workspace.get("writable", [])]
        files = {KEYS_FILE: machine_key(self.repo.app().clone).line, **(files or {})}
        base = self.repo.govern(policy + toml("workspace", **workspace) + more, files)
        if remote:
            self.remote = self.repo.add_remote()
        if "GATEPOST_DATABASE" in os.environ:
            self.close()
            self.start("worker", "--capacity", "16")
        return base

    def close(self):
        while self.children:
            child = self.children.pop()
            child.kill()
            child.communicate()

    def file(self, name):
        return shlex.quote(str(self.scratch / name))

    def logging(self, name):
        return f"git rev-parse HEAD >> {self.file(name)}"

    def log(self, name):
        path = self.scratch / name
        return path.read_text().split() if path.exists() else []

    def brief(self, name="brief"):
        return json.loads((self.scratch / name).read_text())

    def hold(self, name):
        """A snippet that announces itself, and then waits until the test releases it."""
        return (
            f"{{ echo $$ >> {self.file(name)}; until [ -e {self.file(name + '.go')} ]; do sleep "
            f"0.02; done; }}"
        )

    def reach(self, name, times=1):
        wait_for(lambda: len(self.log(name)) >= times)

    def release(self, name):
        (self.scratch / f"{name}.go").touch()

    def start(self, *args):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": None}
        self.children.append(
            subprocess.Popen([PROGRAM, *args], cwd=self.repo.path, text=True, **pipes)
        )
        return self.children[-1]

    def land(self, *branches, **options):
        return land(self.repo.app(), branches, **options)

    def run(self):
        app = self.repo.app()
        return run_queue(app, landing_gate(app), None)

    def run_to_failure(self):
        self.run()
        return self.code()

    def goal(self, name="g1"):
        return goals(self.repo.app()).named(name)

    def facts(self, kind, name="g1"):
        history = goals(self.repo.app()).history(self.goal(name).number)
        return [entry.fact for entry in history if isinstance(entry.fact, kind)]

    def code(self, name="g1"):
        return self.goal(name).failure.problem.code

    @property
    def tip(self):
        return (self.remote or self.repo).tip("main")

    @property
    def files(self):
        return (self.remote or self.repo).files("main")

    def outside_commit(self, files):
        """Someone else moves the target."""
        if not self.remote:
            return self.repo.commit(files, "Outside")
        other = self.remote.clone(self.scratch / f"other-{self.tip}")
        commit = other.commit(files, "Outside")
        other.git("push", "--quiet")
        return commit


def pytest_generate_tests(metafunc):
    """Every test of landing runs on SQLite, and again on PostgreSQL with a worker."""
    if "landing_repo" in metafunc.fixturenames:
        fleet = (
            []
            if metafunc.definition.get_closest_marker("one_machine")
            else [pytest.param("fleet", marks=pytest.mark.live)]
        )
        metafunc.parametrize("landing_repo", ["sqlite", *fleet], indirect=True)


@pytest.fixture
def landing_repo(request, repo, tmp_path):
    made = LandingRepo(repo, tmp_path / "scratch")
    if request.param == "fleet":
        os.environ["GATEPOST_DATABASE"] = request.getfixturevalue("postgres").url
    yield made
    made.close()
