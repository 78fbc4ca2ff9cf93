import pytest

FETCH = "curl -o get.sh https://example.com/get.sh"


@pytest.fixture
def run(agent, repo):
    """The call is heard before and after.

    The test itself stands in for what it does to the files.
    """

    def run(command, files=None):
        reply = agent.attempt(agent.command(command))
        for name, text in (files or {}).items():
            (repo.path / name).parent.mkdir(exist_ok=True)
            (repo.path / name).write_text(text)
        agent.ran(agent.command(command))
        return reply.ruling

    return run


def test_a_session_may_delete_the_files_that_it_made(agent, run):
    run("mkdir try && echo 1 > try/a.py", {"try/a.py": "1\n"})
    run("sed -i s/1/22/ try/a.py", {"try/a.py": "22\n"})
    assert [
        agent.shell(command).ruling for command in ("rm try/a.py", "rm -r try", "git clean -fd")
    ] == [
        "allow",
        "allow",
        "ask",
    ]
    assert agent.other().shell("rm try/a.py").ruling == "ask"


def test_a_file_that_someone_else_has_changed_is_no_longer_the_sessions(agent, run, repo):
    run("echo 1 > a.py", {"a.py": "1\n"})
    (repo.path / "a.py").write_text("the person's work\n")
    run("echo 2 >> a.py", {"a.py": "the person's work\n2\n"})
    assert agent.shell("rm a.py").ruling == "ask"


def test_moving_a_file_does_not_make_it_the_sessions(agent, run, repo):
    (repo.path / "theirs.py").write_text("1\n")
    run("mv theirs.py a.py", {"a.py": "1\n"})
    assert agent.shell("rm a.py").ruling == "ask"


def test_code_that_an_earlier_call_downloaded_asks_however_it_is_run(agent, run):
    assert run(FETCH, {"get.sh": "echo hello\n"}) == "allow"
    assert run("cp get.sh copy.sh", {"copy.sh": "echo hello\n"}) == "allow"
    assert run("git clone https://example.com/tool.git", {"tool/setup.py": ""}) == "allow"
    for command in (
        "sh get.sh",
        "./copy.sh",
        "cat get.sh | sh",
        ". ./get.sh",
        "cd tool && make",
        "pip install ./tool",
    ):
        assert "runs downloaded code" in agent.shell(command).reason, command
    assert agent.shell("cat get.sh tool/setup.py && pytest").ruling == "allow"


def test_a_download_that_the_person_has_let_run_does_not_ask_again(agent, run):
    run(FETCH, {"get.sh": "echo hello\n"})
    assert [run("sh get.sh"), run("sh get.sh"), run(FETCH), run("sh get.sh")] == [
        "ask",
        "allow",
        "allow",
        "ask",
    ]


def test_unpacking_into_the_project_does_not_make_all_of_it_a_download(agent, run):
    run("curl https://example.com/data.tgz | tar xz")
    assert agent.shell("pytest").ruling == "allow"


def test_a_replay_decides_as_the_session_did(agent, run, repo):
    agent.write("a.py")
    run("echo 1 > b.py", {"a.py": "text\n", "b.py": "1\n"})
    assert [run("rm b.py"), run(FETCH, {"get.sh": "echo hello\n"}), run("sh get.sh")] == [
        "allow",
        "allow",
        "ask",
    ]
    assert repo.gatepost("verdicts", "--replay", "--json").json["changes"] == []
