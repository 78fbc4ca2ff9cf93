import msgspec
import pytest

from gatepost.core.error import Exit, GatepostError
from gatepost.helpers.conversation import ParentReply
from gatepost.helpers.delegated.call_folder import CallFolder
from tests.support.cli import wait_for
from tests.support.staff import bind


@pytest.mark.parametrize(
    "content", [b"", b"\xff", b'{"tool": "yield", "arguments": {"a": ' + b"[" * 100_000], ids=len
)
def test_an_unreadable_call_still_gets_a_reply(tmp_path, content):
    calls = CallFolder(tmp_path / "calls")
    with calls.opened():
        (calls.requests / "a.json").write_bytes(content)
        calls.serve(lambda _: ParentReply("Heard."))
        wait_for((reply := calls.path / "replies/a.json").exists)
        assert msgspec.json.decode(reply.read_bytes())["exit"] == Exit.USAGE


def test_a_call_after_the_run_does_not_wait(tmp_path):
    with pytest.raises(GatepostError, match="run is over"):
        CallFolder(tmp_path).call("yield", {}, ParentReply)


def test_a_helpers_command_keeps_its_exit_code_and_may_hold_bytes_that_are_not_utf8(repo):
    bind(scout="""gatepost yield Made --status done; gatepost yield "exit $? $(printf '\\351')" """)
    assert (
        repo.gatepost("delegate", "scout", "Look.", "--json").json["result"]["summary"]
        == "exit 2 \\xe9"
    )
