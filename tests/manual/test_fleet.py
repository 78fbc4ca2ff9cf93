import os
import re
import shlex
import subprocess

import pytest

from tests.support.cli import wait_for
from tests.support.fleet import OWN_FILE
from tests.support.landing import PASS, toml
from tests.support.live_hosts import loopback_only
from tests.support.manual import Page, blocks
from tests.support.postgres import running_server

GATES = (
    toml("checks", test="true")
    + toml("roles.reviewer", command=PASS)
    + toml("roles.implementer", command=OWN_FILE)
)
URL = {"PASSWORD": "p%40ss", "db.internal": "127.0.0.1"}


@pytest.fixture
def server():
    with loopback_only(), running_server("listen_addresses=127.0.0.1", "fsync=off") as running:
        yield running


def make_the_database(page, server):
    """With no terminal, `--pwprompt` reads its input."""
    as_its_owner = os.environ | {"PGHOST": str(server.folder), "PGUSER": "admin"}
    line = page.take("createuser")
    subprocess.run(
        line,
        shell=True,
        env=as_its_owner,
        input=b"p@ss\np@ss\n",
        start_new_session=True,
        check=True,
    )


def environment_of(home):
    return os.environ | {"HOME": str(home)}


def join(page, homes, remote):
    """Returns the key that each machine printed."""
    script = (
        page.take("git clone", {"YOUR_PROJECT": f'"{remote.path}"'})
        + "\n"
        + page.take("gatepost init")
    )
    for home in homes:
        home.mkdir()
        (home / ".gitconfig").write_text("[user]\nname = Node\nemail = node@example.com\n")
        said = subprocess.check_output(
            ["sh", "-ec", script], cwd=home, env=environment_of(home), text=True
        )
        yield re.search(r"^ssh-ed25519 .*", said, re.MULTILINE)[0]


def start_workers(page, homes, export):
    script = f"{export}\n{page.take('git pull')}\nexec {page.take('gatepost worker')}"
    for home in homes:
        page.started.append(
            subprocess.Popen(["sh", "-ec", script], cwd=home / "project", env=environment_of(home))
        )


@pytest.mark.live
def test_the_page_on_a_fleet_can_be_followed(repo, server, tmp_path):
    homes = [tmp_path / name for name in "abc"]
    repo.commit({"gatepost.toml": GATES + toml("land", remote="origin")})
    remote = repo.add_remote()
    repo.gatepost("init")
    repo.commit({".gatepost/keys": (repo.path / ".gatepost/keys").read_text()})
    repo.git("push", "--quiet")
    with Page("docs/fleet.md", repo.path) as page:
        trust = page.take("gatepost key add")
        for number, key in enumerate(list(join(page, homes, remote)), 1):
            # with no terminal to ask at
            repo.gatepost(*shlex.split(trust.replace("KEY", key))[1:], code=3)
            repo.gatepost("goal", "verdict", f"g{number}", "pass")
        repo.gatepost("goal", "add", "From before the fleet")

        make_the_database(page, server)
        start = repo.commit({"gatepost.toml": GATES + blocks(page.path, "toml")[0]})
        repo.git("push", "--quiet")
        assert "export FLEET_URL=" in repo.gatepost("goal", "list", code=2).stderr
        export = page.take("export", URL)
        os.environ["FLEET_URL"] = export.partition("=")[2]
        assert "4 goals" in page.run("gatepost ledger export").stdout
        assert "4 goals" in page.run("gatepost ledger import").stdout

        start_workers(page, homes, export)
        wait_for(lambda: repo.gatepost("nodes").stdout.count("online") == 3)
        repo.branch("feature", {"mine": ""})
        repo.gatepost("land", "feature")
        wait_for(lambda: "g4.txt" in remote.files())
    repo.git("pull", "--quiet")
    assert repo.gatepost("audit", f"{start}..main", "--json").json["counts"] == {"governed": 2}
