import json
import os
import socketserver
import threading
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

import pytest

from gatepost.core.error import GatepostError
from gatepost.core.goals.goal import LandingOutcome
from gatepost.landing.attest.merge_detection import Merged, find_merged
from gatepost.landing.publish.forge import is_protected, open_request
from gatepost.operations.setup.init import init

LINES = "".join(f"line {number}\n" for number in range(20))
MERGES = {
    "squash": [("merge", "--squash", "review"), ("commit", "--message", "Squashed")],
    "merge": [("merge", "--no-ff", "--no-edit", "review")],
    "rebase": [("cherry-pick", "-x", "review~2..review")],
}


@pytest.fixture
def offered(repo):
    base = repo.commit({"text": LINES})
    repo.git("switch", "--create", "review")
    repo.commit({"text": LINES + "last\n"})
    judged = repo.commit({"b": "2\n"})
    repo.git("switch", "main")
    return lambda: find_merged(repo.app().git, repo.tip(), base, judged)


@pytest.mark.parametrize("how", MERGES)
@pytest.mark.parametrize("moved", [False, True])
def test_a_merge_is_exact_only_on_the_judged_base(repo, offered, how, moved):
    if moved:
        repo.commit({"text": "first\n" + LINES})
    assert offered() == Merged(LandingOutcome.OPEN)
    for command in MERGES[how]:
        repo.git(*command)
    arrived = repo.tip()
    repo.commit({"later": "1"})
    assert offered() == Merged(
        LandingOutcome.NEWER_BASE if moved else LandingOutcome.EXACT, arrived
    )


def test_a_fast_forward_is_exact(repo, offered):
    repo.git("merge", "--ff-only", "review")
    assert offered() == Merged(LandingOutcome.EXACT, repo.tip("review"))


def test_a_change_that_differs_in_whitespace_is_another_change(repo, offered):
    repo.commit({"text": LINES + "  last\n", "b": "2\n"})
    assert offered() == Merged(LandingOutcome.OPEN)


def test_a_remote_that_no_forge_serves_gets_no_request(repo):
    repo.add_remote()
    git = repo.app().git
    assert is_protected(git, "origin", "main") is None
    assert open_request(git, "origin", "a", "main", "A", "B") is None


class GitHub(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        if url.path == "/repos/team/app/pulls":
            wanted = parse_qs(url.query)["head"]
            return self.answer(
                200, [pull for pull in self.server.pulls if [pull["head"]] == wanted]
            )
        known = {"/repos/team/app/branches/main": True, "/repos/team/app/branches/dev": False}
        return (
            self.answer(200, {"protected": known[url.path]})
            if url.path in known
            else self.answer(404, {})
        )

    def do_POST(self):
        pull = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if pull["base"] != "main":
            return self.answer(422, {"message": "Validation Failed"})
        self.server.pulls.append(pull | {"html_url": f"pull/{len(self.server.pulls) + 1}"})
        return self.answer(201, self.server.pulls[-1])

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def github(repo, home):
    """The real gh, sending everything to a socket of ours."""
    repo.git("remote", "add", "origin", "git@github.com:team/app.git")
    (home / "config.yml").write_text(f"http_unix_socket: {home}/s\n")
    os.environ.update(
        GH_CONFIG_DIR=str(home), GH_TOKEN="dummy", GH_NO_UPDATE_NOTIFIER="1", DO_NOT_TRACK="1"
    )
    with socketserver.UnixStreamServer(str(home / "s"), GitHub) as server:
        server.pulls = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.live
def test_init_proposes_a_review_branch_for_a_protected_target(repo, github):
    assert [is_protected(repo.app().git, "origin", name) for name in ("main", "dev", "gone")] == [
        True,
        False,
        None,
    ]
    assert any("review branch" in note for note in init(repo.app()).notes)
    land = repo.app().policy.land
    assert land.remote == "origin"
    assert land.via == "branch"


@pytest.mark.live
def test_a_request_is_opened_once_and_its_text_stays_text(repo, github):
    arguments = (repo.app().git, "origin", "gatepost/1", "main", "@README.md", "é {owner}\n$(true)")
    assert [open_request(*arguments), open_request(*arguments)] == ["pull/1"] * 2
    assert [(pull["title"], pull["body"]) for pull in github.pulls] == [arguments[-2:]]


@pytest.mark.live
def test_a_refused_request_is_an_error_with_the_forges_reason(repo, github):
    with pytest.raises(GatepostError, match="Validation Failed"):
        open_request(repo.app().git, "origin", "a", "other", "A", "B")
