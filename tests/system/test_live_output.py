import os

from gatepost.app.sandbox import sandbox
from gatepost.core.stop import Stop
from gatepost.project import checks
from gatepost.system import live_output


def test_a_running_check_shows_its_latest_output(tmp_path):
    with live_output.kept(tmp_path, "g1", "test") as show:
        show("a longer line\n")
        mark = live_output.mark(tmp_path)
        show("the latest\n")
        latest = live_output.RunningCheck("test", "the latest\n")
        assert live_output.running(tmp_path, "g1") == [latest]
        assert live_output.mark(tmp_path) != mark


def test_the_output_goes_with_its_check_even_if_that_was_killed(tmp_path):
    with live_output.kept(tmp_path, "g1", "test") as show:
        show("a line\n")
    (tmp_path / "running/g1.left").write_text("test\nof a process that was killed\n")
    assert live_output.running(tmp_path, "g1") == []
    assert live_output.mark(tmp_path) == []


def test_no_secret_streams_out_however_it_is_cut(repo):
    pieces = [
        "one-half",
        "-and-other\\n",
        "tall\\n",
        "secret\\n",
        "-----BEGIN PRIVATE ",
        "KEY-----\\n",
        "MIIEv\\n",
    ]
    script = "".join(
        f"printf '%b' '{piece}'; sleep 0.02; "
        for piece in [*pieces, "-----END PRIVATE KEY-----\\nover\\n"]
    )
    repo.govern(
        f'[checks]\ntest = """{script.replace(chr(92), chr(92) * 2)}"""\n[workspace]\nconfine = false\n'
    )
    app = repo.app()
    lines = []
    env = os.environ | {"A_TOKEN": "one-half-and-other", "B_TOKEN": "tall\nsecret"}
    result = checks.run_check(
        app.policy,
        "test",
        "",
        checks.Prepared(repo.path, env, sandbox(app, app.policy)),
        Stop(),
        lines.append,
    )
    assert lines
    assert all(result.output.startswith(shown) for shown in lines)
    assert result.output.count("[redacted]") == 3
