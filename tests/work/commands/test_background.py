from tests.support.coder import refused


def test_what_the_system_refuses_in_the_background_is_reported_with_its_cause(
    coder, home, monkeypatch
):
    coder.open()
    coder.write("app.py", "two\n")
    coder.shell("git add app.py")
    (home / "a file").write_text("")
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "a file"))
    refused(coder.try_work("verify", staged=True), "Not a directory", "a file")
