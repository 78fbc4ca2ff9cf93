import os

import pytest

from gatepost.git.blobs import LARGE
from gatepost.work.guards.commit import guards_problem
from gatepost.work.guards.fixes import add_trailer

TOKEN = "ghp_" + "aB3" * 12
KEY_HEADER = "-----BEGIN RSA " + "PRIVATE KEY-----"


def judged(repo, files, message="Change"):
    return guards_problem(repo.app().clone, repo.commit(files, message))


@pytest.mark.parametrize(
    "content",
    [
        f"one\ntoken = '{TOKEN}'\n".encode(),
        f"one\r\n{TOKEN}\r\n".encode("utf-8-sig"),
        f"one\r\n{TOKEN}\r\n".encode("utf-16"),
        f"caf\xe9\n{KEY_HEADER}\nMIIEow\n".encode("latin-1"),
    ],
)
def test_a_new_credential_is_refused_by_its_place_and_never_repeated(repo, content):
    repo.govern("", {".gitattributes": "* -diff\n"})
    problem = judged(repo, {"my conf/é.txt": content})
    assert problem.code == "secret"
    assert problem.next == "${EDITOR:-vi} 'my conf/é.txt'"
    assert "my conf/é.txt:2" in problem.message
    assert TOKEN not in problem.message


def test_a_credential_at_the_end_of_a_large_file_is_refused(repo):
    repo.govern("")
    lines = LARGE // 8 + 1
    problem = judged(repo, {"dump.py": "x = 123\n" * lines + f"token = '{TOKEN}'\n"})
    assert problem.code == "secret"
    assert f"dump.py:{lines + 1}" in problem.message


def test_a_credential_in_the_message_is_refused(repo):
    repo.govern("")
    assert judged(repo, {"a": "1"}, f"Use {TOKEN}").code == "secret"


def test_a_credential_in_a_first_commit_is_refused(repo):
    repo.govern("")
    repo.git("switch", "--orphan", "other")
    assert judged(repo, {"a": TOKEN}).code == "secret"


def test_what_was_there_has_moved_or_is_exempt_is_not_held_against_a_commit(repo):
    repo.govern(
        "[guards]\ndebt = true\nexempt.secrets = ['fixtures/']",
        {"old.py": f"a = '{TOKEN}'\n# TODO tidy\n"},
    )
    assert (
        judged(
            repo,
            {"old.py": "a = 1\n", "new.py": f"import x\n\nb = '{TOKEN}'\nc = 2  # TODO tidy\n"},
        )
        is None
    )
    assert (
        judged(repo, {"fixtures/key": TOKEN + "x", "pem.py": f'HEADER = "{KEY_HEADER}"\n'}) is None
    )


def test_a_gitlink_that_gitmodules_lacks_is_refused_only_in_the_commit_that_adds_it(repo):
    repo.govern("")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{repo.tip()},web")
    problem = judged(repo, {"a": "1"})
    assert problem.code == "stray-gitlink"
    assert problem.next == "git rm --cached --force -- web"
    assert judged(repo, {"a": "2"}) is None
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{repo.tip()},my lib")
    assert judged(repo, {".gitmodules": '[submodule "lib"]\npath = my lib\nurl = ../lib\n'}) is None


def test_a_merge_answers_only_for_what_neither_side_had(repo):
    repo.govern("")
    repo.branch("other", {"theirs": TOKEN})
    repo.git("merge", "--no-ff", "--no-commit", "other")
    assert judged(repo, {"ours": "1"}) is None


def test_a_policy_in_the_commit_does_not_judge_that_commit(repo):
    repo.govern("")
    repo.git("switch", "--create", "topic")
    assert judged(repo, {"gatepost.toml": "[guards]\nsecrets = false", "a": TOKEN}).code == "secret"


@pytest.mark.parametrize(
    ("message", "passes"),
    [
        ("fix(parser)!: accept a BOM\n\nWhy.", True),
        ('Revert "fix: a leak"', True),
        ("fixup! fix: a leak", True),
        ("Fix a leak", False),
        ("fix:a leak", False),
        ("oops: a leak", False),
        ("fix: a leak\nand more", False),
    ],
)
def test_messages_follow_conventional_commits(repo, message, passes):
    repo.govern("[guards]\nconventional = true")
    problem = judged(repo, {"a": "1"}, message)
    assert problem is None if passes else problem.code == "commit-message"


@pytest.mark.parametrize(
    ("path", "line", "passes"),
    [
        ("a.py", "x = 1  # TODO: later", False),
        ("a.ts", "/* FIXME */", False),
        ("a.java", " * @TODO later", False),
        ("a.py", "# TODO(#12): later", True),
        ("a.go", "// HACK until PROJ-7 is done", True),
        ("a.py", "state = Step.TODO", True),
        ("a.py", "# Keeps the TODO list", True),
        ("notes.md", "# TODO", True),
    ],
)
def test_a_debt_marker_names_its_issue(repo, path, line, passes):
    repo.govern("[guards]\ndebt = true")
    problem = judged(repo, {path: f"{line}\r\n"})
    assert problem is None if passes else problem.code == "debt-marker"


def test_only_new_source_files_need_an_spdx_header(repo):
    repo.govern("[guards]\nspdx = 'MIT'", {"old.py": "a = 1\n", "edited.py": "b = 1\n"})
    fine = {
        "old.py": None,
        "moved.py": "a = 1\n",
        "edited.py": "b = 2\n",
        "data.json": "{}",
        "__init__.py": "",
    }
    assert judged(repo, fine | {"new.c": "/* SPDX-License-Identifier: MIT */\n"}) is None
    assert judged(repo, {"bare.py": "c = 3\n"}).code == "spdx-header"


def test_a_protected_branch_takes_no_commit(repo):
    repo.govern("[guards]\nprotected = ['main', 'release/*']")
    for branch, refused in [("release/1", True), ("topic", False)]:
        repo.git("switch", "--create", branch)
        assert bool(judged(repo, {"a": branch})) == refused


def test_commits_are_made_under_an_expected_address_but_an_amended_one_keeps_its_author(repo):
    repo.govern("[guards]\nemail = ['*@Example.com']")
    assert judged(repo, {"a": "1"}) is None
    os.environ["GIT_AUTHOR_EMAIL"] = "other@example.org"
    assert judged(repo, {"a": "2"}).code == "git-identity"
    os.environ["GIT_AUTHOR_DATE"] = "2020-01-01T00:00:00Z"
    assert judged(repo, {"a": "3"}) is None
    repo.git("config", "user.email", "tester@example.org")
    assert judged(repo, {"a": "4"}).code == "git-identity"


def test_the_trailer_is_added_once(repo, tmp_path):
    file = tmp_path / "message"
    file.write_text("Fix\n")
    add_trailer(repo.app().git, file, "w1")
    add_trailer(repo.app().git, file, "w1")
    assert file.read_text() == "Fix\n\nGatepost-Work: w1\n"


def test_an_empty_message_gets_no_trailer(repo, tmp_path):
    file = tmp_path / "message"
    file.write_text("\n# Comment\n")
    add_trailer(repo.app().git, file, "w1")
    assert file.read_text() == "\n# Comment\n"


@pytest.mark.parametrize(
    "setting", ["debt = true\ntracker = '('", "debt = true\nmarkers = []", "exempt.secret = []"]
)
def test_a_wrong_setting_is_explained(repo, setting):
    repo.govern(f"[guards]\n{setting}")
    assert repo.gatepost("undo", "--json", code=2).json["error"]["code"] == "bad-config"
