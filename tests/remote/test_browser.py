from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from gatepost.core.calls.origin import Origin
from tests.support.cli import wait_for
from tests.support.console import chromium
from tests.support.gate import UNKNOWN

pytestmark = pytest.mark.live
PATIENCE = 120_000


def test_the_console_works_over_the_link_and_outlasts_a_restart_of_the_relay(
    programs, laptop, agent, repo
):
    relay = programs.start("relay", "--port", 0)
    link = programs.start("remote", "--relay", relay.said["url"], cwd=repo.path)
    proxy = programs.start("remote", "connect", link.said["code"], home=laptop)
    agent.origin = Origin(patience=100)
    agent.start()
    with chromium() as browser, ThreadPoolExecutor() as pool:
        page = browser.new_page()
        page.set_default_timeout(PATIENCE)
        page.goto(proxy.said["url"])
        expect(page.get_by_text("Nothing needs you")).to_be_visible(timeout=PATIENCE)
        relay.process.terminate()
        relay.process.wait()
        programs.start("relay", "--port", relay.said["url"].rpartition(":")[2])
        wait_for(lambda: proxy.http("/api/asks", {}).status == 200)

        reply = pool.submit(agent.shell, UNKNOWN)
        page.get_by_role("button", name="Allow once", exact=True).click()
        assert reply.result().ruling == "allow"

        page.get_by_role("link", name="Sessions").click()
        page.get_by_role("link", name="Claude").click()
        expect(page.get_by_role("region", name="Activity")).to_contain_text(
            UNKNOWN, timeout=PATIENCE
        )
        page.get_by_role("button", name="Stop", exact=True).click()
        expect(page.get_by_role("button", name="Resume")).to_be_visible(timeout=PATIENCE)
        assert agent.shell("ls").halt
