import os

from gatepost import checks, live_output
from gatepost.app.sandbox import sandbox
from gatepost.core.stop import Stop


def test_a_transcript_keeps_the_end_and_goes_with_its_check(tmp_path):
    with live_output.kept(tmp_path, "g1", "test") as add:
        for number in range(2000):
            add(f"{number:>500}\n")
        (running,) = live_output.running(tmp_path, "g1")
        assert running.check == "test" and running.output.endswith(" 1999\n")
        assert live_output.mark(tmp_path)[0][1] <= 4 * live_output.KEPT
    (tmp_path / "running/g1.left").write_text("test\nof a process that was killed\n")
    assert live_output.running(tmp_path, "g1") == live_output.mark(tmp_path) == []


def test_no_secret_streams_out_however_it_is_cut(repo):
    pieces = ["one-half", "-and-other\\n", "tall\\n", "secret\\n", "-----BEGIN PRIVATE ", "KEY-----\\n", "MIIEv\\n"]
    script = "".join(f"printf '%b' '{it}'; sleep 0.02; " for it in [*pieces, "-----END PRIVATE KEY-----\\nover\\n"])
    repo.govern(f'[checks]\ntest = """{script.replace(chr(92), chr(92) * 2)}"""\n[workspace]\nconfine = false\n')
    app, lines = repo.app(), []
    env = os.environ | {"A_TOKEN": "one-half-and-other", "B_TOKEN": "tall\nsecret"}
    result = checks.run_check(
        app.policy, "test", "", checks.Prepared(repo.path, env, sandbox(app, app.policy)), Stop(), lines.append
    )
    assert "".join(lines) == result.output and result.output.count("[redacted]") == 3
