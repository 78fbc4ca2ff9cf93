import os

import pytest

from gatepost.core.staffing import Role
from gatepost.hosts.install.installation import editing, refresh_definitions, unmet
from gatepost.hosts.registry import HOSTS
from gatepost.system.places import Places
from tests.support.cli import gatepost


@pytest.fixture
def definition(home):
    """The path of a role's definition, once they are all installed."""
    with editing(Places.of(os.environ)) as edit:
        edit.install(HOSTS["claude"], os.environ)
    return lambda role: home / f".claude/agents/gatepost-{role}.md"


@pytest.fixture
def upgrade(monkeypatch):
    def to_a_newer_version():
        monkeypatch.setattr(Role, "brief", lambda *_: "A newer version's words.")
        refresh_definitions(HOSTS.values(), os.environ)

    return to_a_newer_version


def edited(file):
    text = file.read_text().replace("sonnet", "opus")
    file.write_text(text)
    return text


def test_only_a_writer_is_given_tools_to_edit(definition):
    assert "Edit" in definition("worker").read_text()
    assert "Edit" not in definition("scout").read_text()


def test_an_edited_or_deleted_definition_is_no_fault(definition):
    edited(definition("worker"))
    definition("verifier").unlink()
    assert unmet(HOSTS["claude"].parts(os.environ)) == []


def test_an_upgrade_renews_an_unedited_definition(definition, upgrade):
    upgrade()
    assert "A newer version's words." in definition("scout").read_text()


def test_an_upgrade_keeps_what_the_user_did_to_definitions(definition, upgrade):
    mine = edited(definition("worker"))
    definition("verifier").unlink()
    upgrade()
    assert definition("worker").read_text() == mine
    assert not definition("verifier").exists()


def test_uninstall_leaves_only_an_edited_definition(definition):
    worker = definition("worker")
    edited(worker)
    gatepost("uninstall")
    assert list(worker.parent.iterdir()) == [worker]
