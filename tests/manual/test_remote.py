import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from gatepost.core.calls.origin import Origin
from tests.support.cli import gatepost, wait_for
from tests.support.gate import UNKNOWN
from tests.support.live_hosts import loopback_only
from tests.support.manual import Page


def printed(child, pattern):
    for line in child.stdout:
        if found := re.search(pattern, line):
            return found[0]
    raise AssertionError(f"it ended without printing {pattern}")


@pytest.mark.live
def test_the_page_on_remote_control_can_be_followed(repo, agent, tmp_path):
    at_the_desk = dict(os.environ)
    with loopback_only(), Page("docs/remote.md", repo.path) as page, ThreadPoolExecutor() as pool:
        printed(page.start("gatepost relay"), "--relay ws://THIS-HOST:7879")
        steered = page.start("gatepost remote --relay", {"relay.example": "127.0.0.1"})
        code = printed(steered, r"gp1\S+")

        os.environ["HOME"] = str(tmp_path)
        laptop = page.start("gatepost remote connect", {"gp1...@ws://relay.example:7879": code})
        printed(laptop, r"http://127\.0\.0\.1:\d+/\?token=")
        name = printed(laptop, r"(?<=remote on )\S+")
        printed(steered, f"{re.escape(name)} is connected")

        agent.origin = Origin(patience=100)
        held = pool.submit(agent.shell, UNKNOWN)
        wait_for(lambda: UNKNOWN in gatepost("asks", env=at_the_desk).stdout)
        assert (
            "allowed once"
            in page.run("gatepost remote on", {"desk": name, "allow 4": "allow 1"}).stdout
        )
        assert held.result().ruling == "allow"

        assert (
            f"next: gatepost init  # on {name}"
            in gatepost("remote", "on", name, "goal", "list", code=2).stderr
        )
        assert "A device is connected" in gatepost("remote", "devices", env=at_the_desk).stdout
        gatepost("remote", "revoke", name, env=at_the_desk)
        assert "has revoked it" in laptop.stdout.read()
        assert laptop.wait() == 1
        assert "is forgotten" in gatepost("remote", "forget", name).stdout
        assert "is off" in gatepost("remote", "stop", env=at_the_desk).stdout
        assert steered.wait() == 0
