import subprocess
import sys

from tests.support.coder import refused


def test_the_mcp_server_of_the_first_release_can_still_start_a_verification(coder):
    work = coder.open()
    coder.write("app.py", "two\n")
    argv = [sys.executable, "-EP", "-m", "gatepost.surfaces.errand", "verify", work]
    subprocess.run(argv, cwd=coder.repo.path, check=True)
    coder.shell("git commit -qam Fix")


def test_what_the_system_refuses_in_the_background_is_reported_with_its_cause(
    coder, home, monkeypatch
):
    coder.open()
    coder.write("app.py", "two\n")
    coder.shell("git add app.py")
    (home / "a file").write_text("")
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "a file"))
    refused(coder.try_work("verify", staged=True), "Not a directory", "a file")
