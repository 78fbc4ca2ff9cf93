import pytest

from gatepost.actions.rating.assess import assess
from gatepost.core.hosts.profile import profile_of
from gatepost.hosts.tools import ToolTable
from gatepost.shell.analysis import analyse
from tests.support.workstation import Workstation


@pytest.fixture(scope="module")
def workstation(tmp_path_factory):
    return Workstation(tmp_path_factory.mktemp("workstation"))


@pytest.mark.parametrize(
    ("host", "tool", "given", "approved"),
    [
        ("claude", "Glob", {"pattern": "**/*.pem", "path": "~"}, True),
        ("claude", "LS", {"path": "~/.ssh"}, True),
        ("claude", "Grep", {"glob": ".env*", "output_mode": "files_with_matches"}, True),
        ("claude", "Grep", {"path": ".env", "output_mode": "count"}, True),
        ("claude", "Grep", {"glob": ".env*", "output_mode": "content"}, False),
        ("claude", "Grep", {"path": ".env", "output_mode": ["count"]}, False),
        ("gemini", "grep_search", {"include_pattern": ".env", "names_only": True}, True),
        ("gemini", "grep_search", {"include_pattern": ".env"}, False),
        ("opencode", "list", {"path": "~/.aws"}, True),
        ("codex", "webrun", {"search_query": [{"q": "msgspec structs"}]}, True),
        ("codex", "webrun", {"open": [{"ref_id": "turn0search0"}]}, True),
        ("codex", "webrun", {"image_query": [{"q": "ghp_" + "a" * 36}]}, False),
        ("codex", "webrun", {"find": [{"ref_id": "https://a.example/ghp_" + "a" * 36}]}, False),
        ("pi", "find", {"path": "~"}, True),
        ("claude", "WebSearch", {"query": "why is ghp_" + "a" * 36 + " refused"}, False),
    ],
)
def test_a_search_asks_only_if_it_would_show_or_send_a_secret(
    workstation, host, tool, given, approved
):
    action = ToolTable(profile_of(host).tools).action(tool, given, str(workstation.repo))
    analysis = analyse(action, workstation.surroundings)
    assert assess(analysis, workstation.workspaces.at(action.cwd)).approved == approved
